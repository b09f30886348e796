"""Times Ambidex's text readers beside NumPy's and SciPy's, and measures their peak memory.

    python bench/files/compare.py [--build build] [--megabytes 500] [--rounds 3]

Every read is a fresh process on a file in the page cache, and the two sides take turns. SciPy's result for
the coordinate form stays sparse, while Ambidex's time includes making it dense.
"""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

PEER = """
import resource, sys, time
import numpy, scipy.io
path = sys.argv[1]
start = time.perf_counter()
array = {call}
seconds = time.perf_counter() - start
print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024, array.sum())
"""

# Files are written by the peers, in a process of their own: a child inherits its parent's peak memory.
WRITER = """
import sys
import numpy, scipy.io, scipy.sparse
path, n = sys.argv[1], int(sys.argv[2])
values = numpy.random.default_rng(1).standard_normal((n, n))
{call}
"""

SCATTERED = """
kept = numpy.random.default_rng(2).permutation(n * n)[: n * n // 4]
entries = (values.ravel()[kept], divmod(kept, n))
scipy.io.mmwrite(path, scipy.sparse.coo_array(entries, shape=(n, n)))
"""


class Case(NamedTuple):
    file: str
    bytes_per_element: float
    write: str
    read: str


CASES = [
    Case(
        "full.csv", 25.5, "numpy.savetxt(path, values, delimiter=',')", "numpy.loadtxt(path, delimiter=',')"
    ),
    Case("short.txt", 7.5, "numpy.savetxt(path, values, fmt='%.4f')", "numpy.loadtxt(path)"),
    Case("array.mtx", 21.5, "scipy.io.mmwrite(path, values)", "scipy.io.mmread(path)"),
    Case("coordinate.mtx", 7.8, SCATTERED, "scipy.io.mmread(path)"),
]


class Reading(NamedTuple):
    seconds: float
    peak_bytes: float
    total: float


def measure(command: list[str]) -> Reading:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return Reading(*map(float, output.split()))


def compare(case: Case, program: Path, megabytes: float, rounds: int) -> None:
    n = round(math.sqrt(1e6 * megabytes / case.bytes_per_element))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, case.file)
        subprocess.run([sys.executable, "-c", WRITER.format(call=case.write), path, str(n)], check=True)
        size = path.stat().st_size
        ours, theirs = [], []
        for _ in range(rounds):
            ours.append(measure([str(program), str(path)]))
            theirs.append(measure([sys.executable, "-c", PEER.format(call=case.read), str(path)]))
    if not math.isclose(ours[0].total, theirs[0].total, abs_tol=1e-12 * n * n):
        sys.exit(f"{case.file}: the sums differ: {ours[0].total} and {theirs[0].total}")
    seconds = statistics.median(reading.seconds for reading in ours)
    peer_seconds = statistics.median(reading.seconds for reading in theirs)
    peak = max(reading.peak_bytes for reading in ours)
    print(
        f"{case.file:15} {size / 1e6:4.0f} MB  {seconds:5.2f} s  {case.read.split('(')[0]:15} "
        f"{peer_seconds:5.2f} s  {peer_seconds / seconds:4.1f}x  "
        f"peak {peak / 1e6:4.0f} MB for an array of {8 * n * n / 1e6:4.0f} MB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--megabytes", type=float, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for case in CASES:
        compare(case, options.build / "bin" / "time_load", options.megabytes, options.rounds)


if __name__ == "__main__":
    main()
