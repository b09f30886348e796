"""A Ricker shot in a layered medium, by a fourth-order three-dimensional acoustic stencil."""

import numpy as np

SIZES = {"small": {"n": 32, "steps": 500}, "large": {"n": 200, "steps": 16}}


def inputs(n: int, steps: int) -> tuple[np.ndarray, float, float, int]:
    rng = np.random.default_rng(3)
    speed = np.linspace(1500, 3000, n)[:, None, None] + 50 * rng.standard_normal((n, n, n))
    return speed.astype(np.float32), 10.0, 1e-3, steps


def run(speed: np.ndarray, h: float, dt: float, steps: int) -> tuple[np.ndarray, ...]:
    n = speed.shape[0]
    c = slice(2, -2)
    coef = (speed[c, c, c] * dt / h) ** 2
    old, now = np.zeros_like(speed), np.zeros_like(speed)
    phase = (np.pi * 40.0 * (np.arange(steps) * dt - 0.012)) ** 2
    wavelet = ((1 - 2 * phase) * np.exp(-phase)).astype(np.float32)
    traces = np.empty((steps, n), dtype=np.float32)
    for t in range(steps):
        near = (
            now[1:-3, c, c]
            + now[3:-1, c, c]
            + now[c, 1:-3, c]
            + now[c, 3:-1, c]
            + now[c, c, 1:-3]
            + now[c, c, 3:-1]
        )
        far = now[:-4, c, c] + now[4:, c, c] + now[c, :-4, c] + now[c, 4:, c] + now[c, c, :-4] + now[c, c, 4:]
        lap = 4 / 3 * near - far / 12 - 7.5 * now[c, c, c]
        old[c, c, c] = 2 * now[c, c, c] - old[c, c, c] + coef * lap
        old[n // 2, n // 2, n // 2] += wavelet[t]
        old, now = now, old
        traces[t] = now[n // 2 - 2, n // 2, :]  # a line of receivers above the shot
    return now, traces
