"""Lid-driven cavity flow by a projection method with Jacobi sweeps for the pressure."""

import numpy as np

SIZES = {"small": {"n": 64, "steps": 100, "sweeps": 30}, "large": {"n": 1024, "steps": 10, "sweeps": 30}}


def inputs(n: int, steps: int, sweeps: int) -> tuple[np.ndarray, np.ndarray, float, int, int]:
    rng = np.random.default_rng(1)
    return 1e-3 * rng.standard_normal((n, n)), 1e-3 * rng.standard_normal((n, n)), 0.01, steps, sweeps


def run(u: np.ndarray, v: np.ndarray, nu: float, steps: int, sweeps: int) -> tuple[np.ndarray, ...]:
    u, v = u.copy(), v.copy()
    h = 1.0 / (u.shape[0] - 1)
    dt = min(0.2 * h * h / nu, 0.25 * h)
    p = np.zeros_like(u)

    def ddx(f: np.ndarray) -> np.ndarray:
        return (f[1:-1, 2:] - f[1:-1, :-2]) / (2 * h)

    def ddy(f: np.ndarray) -> np.ndarray:
        return (f[2:, 1:-1] - f[:-2, 1:-1]) / (2 * h)

    def neighbours(f: np.ndarray) -> np.ndarray:
        return f[1:-1, 2:] + f[1:-1, :-2] + f[2:, 1:-1] + f[:-2, 1:-1]

    for _ in range(steps):
        for f in (u, v):
            f[0, :] = f[-1, :] = f[:, 0] = f[:, -1] = 0.0
        u[-1, :] = 1.0  # the moving lid
        uc, vc = u[1:-1, 1:-1], v[1:-1, 1:-1]
        du = nu * (neighbours(u) - 4 * uc) / h**2 - uc * ddx(u) - vc * ddy(u)
        dv = nu * (neighbours(v) - 4 * vc) / h**2 - uc * ddx(v) - vc * ddy(v)
        uc += dt * du
        vc += dt * dv
        source = (ddx(u) + ddy(v)) * h**2 / dt
        for _ in range(sweeps):
            p[1:-1, 1:-1] = 0.25 * (neighbours(p) - source)
            p[:, 0], p[:, -1] = p[:, 1], p[:, -2]  # no flux through the walls
            p[0, :], p[-1, :] = p[1, :], p[-2, :]
        p -= p.mean()
        uc -= dt * ddx(p)
        vc -= dt * ddy(p)
    return u, v, p
