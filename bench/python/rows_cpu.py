"""Loops that write rows of a matrix, or collect small results from it: time and peak memory beside NumPy.

Each case runs in a process of its own, whose peak memory includes the interpreter's.
"""

import importlib
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

ROUNDS = 5


def marching(u: Any) -> Any:
    for i in range(u.shape[0] - 1):
        laplacian = u[i, 2:] - 2 * u[i, 1:-1] + u[i, :-2]
        u[i + 1, 1:-1] = u[i, 1:-1] + 0.1 * laplacian
    return u[-1]


def elimination(a: Any) -> Any:
    for i in range(1, 101):
        a[i] -= a[i - 1] * 0.5
    return a[100]


def butterflies(a: Any) -> Any:
    for i in range(a.shape[0] - 1):
        a[i], a[i + 1] = a[i] + a[i + 1], a[i] - a[i + 1] * 0.5
    return a[-1]


def pending_history(a: Any) -> Any:
    history = []
    for _ in range(100):
        a += 1
        history.append(a[5] * 2)
    return sum(history)


def exported_history(a: Any) -> Any:
    history = []
    for _ in range(100):
        a += 1
        # Our export keeps the values that it had, which in NumPy takes a copy.
        history.append(a[5, :3].copy() if isinstance(a, np.ndarray) else np.asarray(a[5, :3]))
    return sum(history)


CASES: dict[str, tuple[Callable[[Any], Any], tuple[int, int]]] = {
    "marching": (marching, (2000, 2000)),
    "elimination": (elimination, (4000, 4000)),
    "butterflies": (butterflies, (1000, 2000)),
    "pending_history": (pending_history, (1000, 2000)),
    "exported_history": (exported_history, (1000, 2000)),
}


def run_case(library: str, name: str) -> None:
    """Prints the best time, the peak memory in MB, and a checksum."""
    xp = importlib.import_module(library)
    program, (rows, columns) = CASES[name]
    best = np.inf
    for _ in range(ROUNDS):
        a = xp.reshape(xp.arange(rows * columns, dtype=xp.float64), (rows, columns))
        a %= 7
        float(a[0, 0])
        start = time.perf_counter()
        checksum = np.asarray(program(a)).sum()
        best = min(best, time.perf_counter() - start)
        del a
    print(best, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3, checksum)


def measure(library: str, name: str) -> list[float]:
    output = subprocess.check_output([sys.executable, __file__, library, name], text=True)
    return [float(word) for word in output.split()]


def main() -> None:
    print(f"{'':18}{'Ambidex':>22}{'NumPy':>22}{'time':>8}{'memory':>8}")
    for name in CASES:
        ours, numpy = measure("ambidex", name), measure("numpy", name)
        if not np.isclose(ours[2], numpy[2], 1e-12):
            sys.exit(f"{name}: the results differ")
        cells = "".join(
            f"{seconds * 1e3:10.2f} ms{megabytes:6.0f} MB" for seconds, megabytes, _ in (ours, numpy)
        )
        print(f"{name:18}{cells}{ours[0] / numpy[0]:8.2f}{ours[1] / numpy[1]:8.2f}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        run_case(*sys.argv[1:])
    else:
        main()
