"""The programs of first_run_gpu.py. Run as a script, it times one of them in this process.

    first_run_cases.py LIBRARY PROGRAM SIZE REPEATS

It prints the seconds from NumPy inputs to NumPy results, and a checksum.
"""

import importlib
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


def products(xp: Any, given: Matrix, repeats: int) -> Any:
    a = xp.asarray(given)
    return [np.asarray(a @ a)[0, 0] for _ in range(repeats)]


def inverses(xp: Any, given: Matrix, repeats: int) -> Any:
    a = xp.asarray(given)
    return [np.asarray(xp.linalg.inv(a))[0, 0] for _ in range(repeats)]


def transforms(xp: Any, given: Matrix, repeats: int) -> Any:
    u = xp.asarray(given)
    damping = 1 / (1 + xp.linspace(0, 0.1, given.shape[1] // 2 + 1))
    for _ in range(repeats):
        u = xp.fft.irfftn(xp.fft.rfftn(u) * damping)
    return np.asarray(u)[0]


def sweeps(xp: Any, given: Matrix, repeats: int) -> Any:
    a, b = xp.asarray(given, copy=True), xp.asarray(given, copy=True)
    for _ in range(repeats):
        b[1:-1, 1:-1] = 0.25 * (a[1:-1, 2:] + a[1:-1, :-2] + a[2:, 1:-1] + a[:-2, 1:-1])
        a, b = b, a
    return np.asarray(a)[1]


PROGRAMS: dict[str, Callable[[Any, Matrix, int], Any]] = {
    program.__name__: program for program in (products, inverses, transforms, sweeps)
}


def main(library: str, name: str, size: str, repeats: str, patience: str = "0") -> None:
    """A run that outlasts `patience` seconds is ended by SIGALRM."""
    xp = importlib.import_module(library)
    given = np.random.default_rng(1).random((int(size), int(size)))
    given[np.diag_indices_from(given)] += 10 * int(size) ** 0.5
    signal.setitimer(signal.ITIMER_REAL, float(patience))
    start = time.perf_counter()
    result = PROGRAMS[name](xp, given, int(repeats))
    seconds = time.perf_counter() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    print(seconds, np.sum(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
