"""What the benchmarks of the grid solvers share."""

import math
from functools import partial
from typing import Any

import numpy as np

import ambidex as ax
from harness import Contender, seconds_per_call


def solved(solver: Any, *arrays: Any, **options: Any) -> Contender:
    """A call of the solver that waits for its result."""

    def run() -> Any:
        result = solver(*arrays, **options)
        ax.eval(result)
        return result

    return Contender(run)


def random_grid(side: int, dtype: Any) -> Any:
    return np.random.default_rng(0).random((side, side), dtype)


def report_poisson(grids: list[tuple[int, int]]) -> None:
    """Solves for the lowest mode of the unit box, and checks against the discrete equation's own solution."""
    for rank, points in grids:
        h = 1 / (points - 1)
        wave = ax.sin(ax.pi * ax.linspace(0, 1, points))
        mode = math.prod(ax.meshgrid(*[wave] * rank))
        f, guess = rank * ax.pi**2 * mode, 0 * mode
        ax.eval(f, guess)
        run = solved(partial(ax.pde.poisson, guess, f, h=h, tol=1e-8)).run
        exact = (math.pi * h / 2 / math.sin(math.pi * h / 2)) ** 2 * mode
        if not float(ax.max(ax.abs(run() - exact))) < 1e-7:
            raise SystemExit(f"poisson {points}^{rank}: the result is wrong")
        seconds = min(seconds_per_call(run, 1) for _ in range(3))
        rate = (points - 2) ** rank / seconds
        print(f"poisson float64 {points}^{rank}: {seconds * 1e3:.1f} ms, {rate:.3g} unknowns/s", flush=True)
