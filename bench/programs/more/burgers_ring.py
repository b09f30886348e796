"""Viscous Burgers flow on a ring, whose neighbours come from concatenation."""

import numpy as np

SIZES = {"small": {"n": 400, "steps": 5000}, "large": {"n": 3_000_000, "steps": 40}}


def inputs(n: int, steps: int) -> tuple[np.ndarray, int]:
    return np.sin(np.linspace(0, 2 * np.pi, n, endpoint=False)), steps


def run(u: np.ndarray, steps: int) -> np.ndarray:
    for _ in range(steps):
        ahead, behind = np.concatenate((u[1:], u[:1])), np.concatenate((u[-1:], u[:-1]))
        u = u - 0.1 * u * (ahead - behind) + 0.3 * (ahead - 2 * u + behind)
    return u
