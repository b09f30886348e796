"""Smoothed escape times of a dust-like Julia set, iterating only the points that remain."""

import numpy as np

SIZES = {"small": {"n": 96, "frames": 40, "limit": 30}, "large": {"n": 2600, "frames": 1, "limit": 30}}


def inputs(n: int, frames: int, limit: int) -> tuple[np.ndarray, int, int]:
    rng = np.random.default_rng(24)
    return 0.36 + 0.02 * rng.random(frames) + 0.05j * rng.random(frames), n, limit


def run(constants: np.ndarray, n: int, limit: int) -> np.ndarray:
    axis = np.linspace(-1.4, 1.4, n)
    pictures = []
    for c in constants:
        z = axis[None, :] + 1j * axis[:, None]
        time = np.full(z.shape, float(limit))
        alive = np.ones(z.shape, dtype=bool)
        for i in range(limit):
            z[alive] = z[alive] ** 2 + c
            escaped = alive & (np.abs(z) > 16)
            time[escaped] = i + 1 - np.log2(np.log2(np.abs(z[escaped])) / 4)
            alive &= ~escaped
            if not alive.any():
                break
        pictures.append(time)
    return np.stack(pictures)
