"""The Python client and the stored profile of release 0.1.0. tests/released/README.md lists the others."""

import json
import os
import subprocess
import sys
from pathlib import Path

import ambidex as ax

RELEASED = Path(__file__).parents[2] / "tests" / "released"


def output_of(*arguments, **variables):
    command = [sys.executable, "-W", "error", *arguments]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_names_arguments_random_streams_and_pickles_still_serve():
    assert output_of(RELEASED / "client.py").endswith("released names hold")


def test_the_profile_is_still_used(tmp_path):
    # A profile is only used on the machine that it names.
    machine = ax.info()
    profile = json.loads((RELEASED / "profile.json").read_text())
    profile |= {
        "cpu": machine.cpu,
        "threads": machine.threads,
        "gpu": machine.gpu.name if machine.gpu else "",
    }
    path = tmp_path / "profile.json"
    path.write_text(json.dumps(profile))
    assert output_of("-c", "import ambidex; print(ambidex.info().profile)", AMBIDEX_PROFILE=path) == str(path)
