"""A TM pulse crossing a rough dielectric slab on a two-dimensional Yee grid."""

import math

import numpy as np

SIZES = {"small": {"n": 96, "steps": 1500}, "large": {"n": 2000, "steps": 40}}


def inputs(n: int, steps: int) -> tuple[np.ndarray, float, int]:
    rng = np.random.default_rng(2)
    eps = np.ones((n, n))
    eps[n // 2 : 2 * n // 3] = 4.0 + 0.2 * rng.random((2 * n // 3 - n // 2, n))
    return eps, 0.5, steps


def run(eps: np.ndarray, courant: float, steps: int) -> tuple[np.ndarray, ...]:
    nx, ny = eps.shape
    ez = np.zeros((nx, ny))
    hx = np.zeros((nx, ny - 1))
    hy = np.zeros((nx - 1, ny))
    gain = courant / eps[1:-1, 1:-1]
    probe = np.zeros(steps)
    for t in range(steps):
        hx -= courant * (ez[:, 1:] - ez[:, :-1])
        hy += courant * (ez[1:, :] - ez[:-1, :])
        ez[1:-1, 1:-1] += gain * (hy[1:, 1:-1] - hy[:-1, 1:-1] - hx[1:-1, 1:] + hx[1:-1, :-1])
        # a soft source: a carrier under a Gaussian envelope
        ez[nx // 2 - 4, ny // 2] += math.exp(-(((t - 20) / 8) ** 2)) * math.sin(0.4 * t)
        probe[t] = ez[nx // 2 + 2, ny // 2]
    return ez, probe
