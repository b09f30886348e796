"""ambidex.distributed under mpirun, which starts once."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

from processes import output_of

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


@pytest.mark.skipif(importlib.util.find_spec("ambidex._distributed") is None, reason="built without MPI")
def test_four_ranks(tmp_path):
    manual = (ROOT / "docs/distributed.md").read_text("utf-8")
    (example,) = re.findall(r"^```python\n(from mpi4py.*?)^```", manual, re.M | re.S)
    (tmp_path / "example.py").write_text(example, "utf-8")
    tracing = ["-x", "LD_DEBUG=bindings", "-x", f"LD_DEBUG_OUTPUT={tmp_path}/bindings"]
    program = [sys.executable, "-m", "mpi4py", HERE / "distributed_ranks.py", tmp_path]
    ranks = ["-n", "3", *program, ":", "-n", "1", *tracing, *program]
    outcome = subprocess.run(
        [ROOT / "tests/distributed/on_this_machine.sh", "mpirun", "--timeout", "300", *ranks],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert outcome.returncode == 0, outcome.stderr
    assert len(list(tmp_path.glob("passed-*"))) == 4
    # The core had loaded its own BLAS long before, yet ScaLAPACK's products must reach the drop-in one.
    bindings = "".join(path.read_text() for path in tmp_path.glob("bindings.*"))
    assert re.search(r"libscalapack.* to .*libambidex_blas.*`dgemm_'", bindings)
    assert re.search(r"libscalapack.* to .*libambidex_distributed.*`pilaenv_'", bindings)


def test_the_package_itself_loads_no_mpi():
    assert output_of("print('libmpi.' in open('/proc/self/maps').read())") == ["False"]
