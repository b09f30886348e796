"""Products with a sparse matrix in compressed rows, one row at a time."""

import numpy as np

SIZES = {"small": {"n": 2000, "width": 12, "steps": 15}, "large": {"n": 40_000, "width": 60, "steps": 8}}


def inputs(n: int, width: int, steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    rng = np.random.default_rng(36)
    starts = np.cumulative_sum(rng.integers(1, 2 * width, n), include_initial=True)
    return starts, rng.integers(n, size=starts[-1]), rng.random(starts[-1]) / width, steps


def run(starts: np.ndarray, columns: np.ndarray, values: np.ndarray, steps: int) -> np.ndarray:
    x = np.ones(len(starts) - 1)
    for _ in range(steps):
        y = np.empty_like(x)
        for i in range(len(x)):
            y[i] = values[starts[i] : starts[i + 1]] @ x[columns[starts[i] : starts[i + 1]]]
        x = y
    return x
