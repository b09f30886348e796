"""The rate of a pairwise sum, and `iterate` beside the same loop in CuPy's array operations."""

import sys
from typing import Any

import cupy
import numpy as np

import ambidex as ax
from fusion_cases import LAYERS, STEPS, descent_step, points, potential
from harness import Case, Contender, best_times, report

DESCENTS = 10**6


def time_pairs() -> None:
    targets, sources = points(2**20, 3, 1), points(2**16, 4, 2)
    ours = [[ax.asarray(x) for x in group] for group in (targets, sources)]
    exact = potential(np, [x[-64:].astype(np.float64) for x in targets], sources)
    error = np.abs(np.asarray(potential(ax, *ours))[-64:] / exact - 1).max()
    (seconds,) = best_times([Contender(lambda: ax.eval(potential(ax, *ours)))])
    print(f"2^20 targets, 2^16 sources: {2**36 / seconds / 1e9:.0f} Gpair/s, target 2000; error {error:.2g}")
    if not error < 1e-6:
        sys.exit("the pairwise sum is wrong")


def descents(xp: Any) -> Contender:
    """Their random numbers differ, so the contenders are compared by the mean of each array of the state."""
    tables = [xp.linspace(low, high, LAYERS, dtype=xp.float32) for low, high in ((5, 20), (3, 30), (9, -4))]
    haste = xp.linspace(0.9, 1.1, DESCENTS, dtype=xp.float32)
    zero = xp.zeros(DESCENTS, dtype=xp.float32)

    def run() -> Any:
        random = xp.random.default_rng(1)
        state: tuple[Any, ...] = (zero + (10 * LAYERS - 1), zero, zero, zero)
        if xp is ax:
            state = ax.iterate(lambda *s: descent_step(ax, random, tables, haste, s), state, STEPS).state
        else:
            for _ in range(STEPS):
                state = descent_step(xp, random, tables, haste, state)
        return np.array([float(xp.mean(x)) for x in state])

    return Contender(run)


def main() -> None:
    with ax.use("gpu"):
        time_pairs()
        report(
            ["Ambidex", "CuPy"],
            [Case("10^6 descents of 1000 steps", [descents(ax), descents(cupy)], 10, 1e-4)],
        )


if __name__ == "__main__":
    main()
