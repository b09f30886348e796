"""The wave equation with reflecting walls, which padding supplies."""

import numpy as np

SIZES = {"small": {"n": 80, "steps": 1000}, "large": {"n": 1600, "steps": 40}}


def inputs(n: int, steps: int) -> tuple[np.ndarray, int]:
    return np.random.default_rng(31).standard_normal((n, n)), steps


def run(now: np.ndarray, steps: int) -> np.ndarray:
    before = now
    for _ in range(steps):
        wide = np.pad(now, 1, mode="edge")
        curvature = wide[2:, 1:-1] + wide[:-2, 1:-1] + wide[1:-1, 2:] + wide[1:-1, :-2] - 4 * now
        before, now = now, 2 * now - before + 0.2 * curvature
    return now
