"""Running a program in a new interpreter, where a deadlock or a crash cannot take the suite with it."""

import os
import subprocess
import sys
import textwrap

IMPORTS = "import ambidex as ax, numpy as np, os, signal, threading\n"


def run_script(source, before_imports="", **variables):
    """It runs on the CPU."""
    return subprocess.run(
        [sys.executable, "-c", before_imports + IMPORTS + textwrap.dedent(source)],
        env={**os.environ, "AMBIDEX_DEVICE": "cpu", **variables},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def output_of(source, before_imports="", **variables):
    outcome = run_script(source, before_imports, **variables)
    assert outcome.returncode == 0, outcome.stderr
    return outcome.stdout.split()
