"""Sweeps beside NumPy, and the rate of multigrid, on the CPU. Words on the command line choose cases."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import ambidex as ax
from grids_cases import random_grid, report_poisson, solved
from harness import Case, Contender, report

SWEEPS = 16


def numpy_sweeps(start: Any, step: float) -> Any:
    u = start.copy()
    inner = u[1:-1, 1:-1]
    for _ in range(SWEEPS):
        inner += step * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * inner)
    return u


def cases() -> Iterator[Case]:
    jacobi = partial(ax.pde.jacobi, sweeps=SWEEPS, omega=0.8)
    heat = partial(ax.pde.heat, dt=0.2, steps=SWEEPS)
    for name, solver, side, dtype, target in [
        ("jacobi", jacobi, 8192, np.float32, 20),
        ("jacobi", jacobi, 2049, np.float64, 1),
        ("heat", heat, 2048, np.float32, 10),
    ]:
        start = random_grid(side, dtype)
        contenders = [solved(solver, ax.asarray(start)), Contender(partial(numpy_sweeps, start, 0.2))]
        tolerance = 4 * SWEEPS * float(np.finfo(dtype).eps)
        yield Case(f"{name} {start.dtype} {side}^2 x {SWEEPS}", contenders, target, tolerance)


def main() -> None:
    machine = ax.info()
    print(f"{machine.cpu}, {machine.threads} threads, {machine.simd}; NumPy {np.__version__}")
    with ax.use("cpu"):
        report(["Ambidex", "NumPy"], cases())
        if not sys.argv[1:] or "poisson" in sys.argv:
            report_poisson([(2, 1000), (2, 4097), (3, 129)])


if __name__ == "__main__":
    main()
