"""The potential of random charges in an earthed box, by red-black successive over-relaxation."""

import numpy as np

SIZES = {"small": {"n": 129, "tol": 1e-10, "limit": 5000}, "large": {"n": 2049, "tol": 1e-10, "limit": 30}}


def inputs(n: int, tol: float, limit: int) -> tuple[np.ndarray, float, int]:
    rng = np.random.default_rng(7)
    return 1.0 + rng.standard_normal((n, n)), tol, limit


def run(charge: np.ndarray, tol: float, limit: int) -> np.ndarray:
    n = charge.shape[0]
    rhs = charge / (n - 1) ** 2
    omega = 2 / (1 + np.sin(np.pi / (n - 1)))
    phi = np.zeros((n, n))
    err, sweeps = np.inf, 0
    while err > tol and sweeps < limit:
        err = 0.0
        for i, j in ((1, 1), (2, 2), (1, 2), (2, 1)):  # two red sublattices, then two black
            around = (
                phi[i - 1 : -2 : 2, j:-1:2]
                + phi[i + 1 :: 2, j:-1:2]
                + phi[i:-1:2, j - 1 : -2 : 2]
                + phi[i:-1:2, j + 1 :: 2]
            )
            change = 0.25 * (around + rhs[i:-1:2, j:-1:2]) - phi[i:-1:2, j:-1:2]
            phi[i:-1:2, j:-1:2] += omega * change
            err = max(err, np.abs(change).max())
        sweeps += 1
    return phi
