"""Whole programs: those of the benchmark with their import changed, and scripts with no edit at all."""

import os
import runpy
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy
import pytest

import ambidex.numpy

BENCHMARK = runpy.run_path(str(Path(__file__).parents[3] / "bench" / "python" / "programs.py"))


@pytest.mark.parametrize(
    ("path", "size"),
    [(path, size) for path in BENCHMARK["PROGRAMS"] for size in ("small", "large")]
    + [(path, "small") for path in sorted(BENCHMARK["PROGRAMS"][0].parent.glob("more/*.py"))],
    ids=lambda value: getattr(value, "stem", value),
)
def test_a_program_gives_numpys_results_with_no_fallback(path, size, monkeypatch):
    monkeypatch.setenv("AMBIDEX_NUMPY_FALLBACK", "error")
    program = BENCHMARK["load"](path)
    inputs = program["inputs"](**program["SIZES"][size])
    expected = BENCHMARK["run"](program, numpy, inputs)
    program["np"] = ambidex.numpy
    actual = BENCHMARK["run"](program, ambidex.numpy, program["inputs"](**program["SIZES"][size]))
    assert all(BENCHMARK["agrees"](*pair) for pair in zip(actual, expected, strict=True))


def run_ambidex(folder, *arguments, **files):
    for name, source in files.items():
        (folder / f"{name}.py").write_text(textwrap.dedent(source))
    paths = os.pathsep.join(map(os.path.abspath, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    command = [sys.executable, "-m", "ambidex", *arguments]
    return subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, "PYTHONPATH": paths},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def test_the_users_modules_get_ours_and_libraries_keep_numpy(tmp_path):
    outcome = run_ambidex(
        tmp_path,
        *("script.py", "--profile", "--", "x"),
        helper="""
            from numpy import *
            from numpy.lib.stride_tricks import sliding_window_view
            def windows():
                return sliding_window_view(arange(4), 2)
        """,
        script="""
            import sys
            import numpy.linalg
            import numpy as np
            import numpy.random as random
            import numpy.polynomial.chebyshev as chebyshev
            from numpy.testing import assert_allclose
            from numpy.typing import NDArray
            import scipy.linalg
            import helper
            arrays = helper.windows(), numpy.linalg.inv(np.eye(2)), random.rand(2), scipy.linalg.hilbert(2)
            assert_allclose(chebyshev.chebval(np.ones(1), [1, 2]), 3)
            print(__name__, *sys.argv, *(type(x).__module__ for x in arrays), sys.modules["numpy"].__name__)
        """,
    )
    assert outcome.stderr == ""
    assert outcome.stdout.split() == [
        "__main__",
        "script.py",
        "--profile",
        "--",
        "x",
        *["ambidex.numpy"] * 3,
        "numpy",
        "numpy",
    ]


def test_the_profile_ends_with_what_fell_back(tmp_path):
    script = "import numpy as np; print((np.arange(5000.0) ** 2).sum() > 0, np.i0(np.zeros(1))); exit(3)"
    outcome = run_ambidex(tmp_path, "--profile", "-m", "script", script=script)
    assert (outcome.returncode, outcome.stdout) == (3, "True [1.]\n")
    assert "cpu" in outcome.stderr or "gpu" in outcome.stderr
    assert outcome.stderr.split()[-1] == "numpy.i0"


def test_an_error_shows_the_scripts_own_traceback(tmp_path):
    outcome = run_ambidex(tmp_path, "script.py", script="import numpy\n1 / 0\n")
    assert outcome.returncode == 1
    assert [line for line in outcome.stderr.splitlines() if "File" in line] == [
        '  File "script.py", line 2, in <module>'
    ]
    assert "there is no file 'missing.py'" in run_ambidex(tmp_path, "missing.py").stderr
