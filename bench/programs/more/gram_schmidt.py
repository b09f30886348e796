"""A QR factorisation by the modified Gram-Schmidt method, one pair of columns at a time."""

import numpy as np

SIZES = {"small": {"rows": 120, "columns": 100}, "large": {"rows": 3000, "columns": 250}}


def inputs(rows: int, columns: int) -> tuple[np.ndarray]:
    return (np.random.default_rng(33).standard_normal((rows, columns)),)


def run(a: np.ndarray) -> tuple[np.ndarray, ...]:
    q = a.copy()
    r = np.zeros((a.shape[1], a.shape[1]))
    for k in range(a.shape[1]):
        r[k, k] = np.sqrt(np.dot(q[:, k], q[:, k]))
        q[:, k] /= r[k, k]
        for j in range(k + 1, a.shape[1]):
            r[k, j] = np.dot(q[:, k], q[:, j])
            q[:, j] -= r[k, j] * q[:, k]
    return q, r
