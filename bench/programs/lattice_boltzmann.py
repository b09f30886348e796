"""Slow flow past a cylinder by the D2Q9 lattice Boltzmann method with BGK collisions."""

import numpy as np

SIZES = {"small": {"nx": 96, "ny": 48, "steps": 100}, "large": {"nx": 1200, "ny": 600, "steps": 15}}


def inputs(nx: int, ny: int, steps: int) -> tuple[np.ndarray, np.ndarray, float, int]:
    rng = np.random.default_rng(6)
    x, y = np.ogrid[:nx, :ny]
    solid = (x - nx / 4) ** 2 + (y - ny / 2) ** 2 < (ny / 8) ** 2
    return 0.05 + 1e-3 * rng.standard_normal((nx, ny)), solid, 0.8, steps


def run(ux: np.ndarray, solid: np.ndarray, tau: float, steps: int) -> tuple[np.ndarray, ...]:
    cx = np.array([0, 1, 0, -1, 0, 1, -1, -1, 1])
    cy = np.array([0, 0, 1, 0, -1, 1, 1, -1, -1])
    weight = np.array([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4)
    opposite = [0, 3, 4, 1, 2, 7, 8, 5, 6]

    def equilibrium(rho: np.ndarray, ux: np.ndarray, uy: np.ndarray) -> np.ndarray:
        cu = 3 * (cx[:, None, None] * ux + cy[:, None, None] * uy)
        return weight[:, None, None] * rho * (1 + cu + 0.5 * cu**2 - 1.5 * (ux**2 + uy**2))

    f = equilibrium(np.ones_like(ux), ux, np.zeros_like(ux))
    for _ in range(steps):
        for i in range(9):
            f[i] = np.roll(f[i], (cx[i], cy[i]), axis=(0, 1))
        bounced = f[:, solid][opposite]  # no slip on the cylinder
        rho = f.sum(axis=0)
        ux = np.tensordot(cx, f, axes=1) / rho
        uy = np.tensordot(cy, f, axes=1) / rho
        f += (equilibrium(rho, ux, uy) - f) / tau
        f[:, solid] = bounced
    ux[solid] = 0
    uy[solid] = 0
    return rho, np.gradient(uy, axis=0) - np.gradient(ux, axis=1)
