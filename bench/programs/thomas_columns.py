"""Implicit vertical mixing of heat in many ocean columns, by the Thomas algorithm."""

import numpy as np

SIZES = {
    "small": {"columns": 100, "levels": 50, "steps": 250},
    "large": {"columns": 120_000, "levels": 64, "steps": 3},
}


def inputs(columns: int, levels: int, steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    rng = np.random.default_rng(21)
    temperature = 4 + 16 * np.exp(-np.linspace(0, 4, levels)) + 0.1 * rng.standard_normal((columns, levels))
    return temperature, rng.uniform(0.5, 2.0, (columns, levels - 1)), rng.normal(0, 0.05, columns), steps


def run(temperature: np.ndarray, mixing: np.ndarray, heating: np.ndarray, steps: int) -> np.ndarray:
    columns, levels = temperature.shape
    wall = np.zeros((columns, 1))
    lower = -np.concatenate([wall, mixing], axis=1)
    upper = -np.concatenate([mixing, wall], axis=1)
    x = temperature.copy()
    for _ in range(steps):
        diag = 1 - lower - upper
        x[:, 0] += heating  # the surface flux
        for k in range(1, levels):
            m = lower[:, k] / diag[:, k - 1]
            diag[:, k] -= m * upper[:, k - 1]
            x[:, k] -= m * x[:, k - 1]
        x[:, -1] /= diag[:, -1]
        for k in range(levels - 2, -1, -1):
            x[:, k] = (x[:, k] - upper[:, k] * x[:, k + 1]) / diag[:, k]
    return x
