"""The coefficients of an autoregression from its correlations, by Levinson and Durbin's recursion."""

import numpy as np

SIZES = {"small": {"n": 900, "series": 12}, "large": {"n": 16_000, "series": 2}}


def inputs(n: int, series: int) -> tuple[np.ndarray]:
    return (np.linspace(0.3, 0.6, series)[:, None] / (1 + np.arange(n)),)


def run(correlations: np.ndarray) -> np.ndarray:
    found = np.zeros_like(correlations)
    for r, a in zip(correlations, found, strict=True):
        error = 1.0
        for k in range(len(r)):
            reflection = (r[k] - np.dot(np.flip(r[:k]), a[:k])) / error
            a[:k] -= reflection * np.flip(a[:k])
            a[k] = reflection
            error *= 1 - reflection**2
    return found
