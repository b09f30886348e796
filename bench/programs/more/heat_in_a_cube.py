"""Explicit heat conduction in three dimensions, between two arrays that take turns."""

import numpy as np

SIZES = {"small": {"n": 20, "steps": 400}, "large": {"n": 150, "steps": 15}}


def inputs(n: int, steps: int) -> tuple[np.ndarray, int]:
    return np.random.default_rng(32).random((n, n, n)), steps


def run(start: np.ndarray, steps: int) -> np.ndarray:
    old, new = start.copy(), start.copy()
    for _ in range(2 * steps):
        middle = old[1:-1, 1:-1, 1:-1]
        new[1:-1, 1:-1, 1:-1] = middle + 0.1 * (
            (old[2:, 1:-1, 1:-1] - 2 * middle + old[:-2, 1:-1, 1:-1])
            + (old[1:-1, 2:, 1:-1] - 2 * middle + old[1:-1, :-2, 1:-1])
            + (old[1:-1, 1:-1, 2:] - 2 * middle + old[1:-1, 1:-1, :-2])
        )
        old, new = new, old
    return old
