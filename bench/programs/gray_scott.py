"""Gray-Scott reaction and diffusion on a periodic square."""

import numpy as np

SIZES = {"small": {"n": 96, "steps": 800}, "large": {"n": 2048, "steps": 14}}


def inputs(n: int, steps: int) -> tuple[np.ndarray, np.ndarray, float, float, int]:
    rng = np.random.default_rng(5)
    u, v = np.ones((n, n)), np.zeros((n, n))
    seed = slice(2 * n // 5, 3 * n // 5)
    u[seed, seed], v[seed, seed] = 0.5, 0.25
    return u - 0.02 * rng.random((n, n)), v + 0.02 * rng.random((n, n)), 0.035, 0.065, steps


def run(u: np.ndarray, v: np.ndarray, feed: float, kill: float, steps: int) -> tuple[np.ndarray, ...]:
    def laplacian(z: np.ndarray) -> np.ndarray:
        return np.roll(z, 1, 0) + np.roll(z, -1, 0) + np.roll(z, 1, 1) + np.roll(z, -1, 1) - 4 * z

    u, v = u.copy(), v.copy()
    for _ in range(steps):
        reaction = u * v**2
        u += 0.16 * laplacian(u) - reaction + feed * (1 - u)
        v += 0.08 * laplacian(v) + reaction - (feed + kill) * v
    return u, v
