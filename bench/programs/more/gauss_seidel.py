"""Gauss-Seidel smoothing, in which each row takes a vector step and then a loop over its elements."""

import numpy as np

SIZES = {"small": {"n": 60, "sweeps": 30}, "large": {"n": 1200, "sweeps": 1}}


def inputs(n: int, sweeps: int) -> tuple[np.ndarray, int]:
    return np.random.default_rng(35).random((n, n)), sweeps


def run(start: np.ndarray, sweeps: int) -> np.ndarray:
    u = start.copy()
    for _ in range(sweeps):
        for i in range(1, len(u) - 1):
            u[i, 1:-1] += u[i - 1, 1:-1] + u[i + 1, 1:-1] + u[i, 2:]
            for j in range(1, len(u) - 1):
                u[i, j] = (u[i, j] + u[i, j - 1]) / 5
    return u
