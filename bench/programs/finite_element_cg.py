"""Steady heat flow on a distorted triangular mesh: element assembly and matrix-free conjugate gradients."""

import numpy as np

SIZES = {"small": {"n": 64, "tol": 1e-11, "limit": 2000}, "large": {"n": 700, "tol": 1e-11, "limit": 25}}


def inputs(
    n: int, tol: float, limit: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float, int]:
    rng = np.random.default_rng(16)
    nodes = np.mgrid[:n, :n].reshape(2, -1).T / (n - 1)
    free = ((nodes > 0) & (nodes < 1)).all(axis=1)
    nodes[free] += rng.uniform(-0.2, 0.2, (free.sum(), 2)) / n
    corner = np.arange(n * n).reshape(n, n)[:-1, :-1].ravel()
    cells = np.vstack([np.c_[corner, corner + n, corner + 1], np.c_[corner + n, corner + n + 1, corner + 1]])
    return np.ascontiguousarray(nodes), cells, rng.uniform(1, 2, len(cells)), free, tol, limit


def run(
    nodes: np.ndarray, cells: np.ndarray, conductivity: np.ndarray, free: np.ndarray, tol: float, limit: int
) -> np.ndarray:
    corners = nodes[cells]
    edges = corners[:, [2, 0, 1]] - corners[:, [1, 2, 0]]  # the edge facing each vertex
    area = 0.5 * np.abs(edges[:, 0, 0] * edges[:, 1, 1] - edges[:, 0, 1] * edges[:, 1, 0])
    local = np.einsum("e,eid,ejd->eij", conductivity / (4 * area), edges, edges)
    load, diagonal = np.zeros(len(nodes)), np.zeros(len(nodes))
    np.add.at(load, cells.ravel(), np.repeat(area / 3, 3))
    np.add.at(diagonal, cells, np.einsum("eii->ei", local))

    def stiffness(u: np.ndarray) -> np.ndarray:
        flux = np.einsum("eij,ej->ei", local, u[cells])
        return free * np.bincount(cells.ravel(), flux.ravel(), len(u))

    u, r = np.zeros_like(load), load * free
    p = r / diagonal
    rz, goal, count = np.dot(r, p), tol * np.linalg.norm(r), 0
    while np.linalg.norm(r) > goal and count < limit:
        q = stiffness(p)
        alpha = rz / p.dot(q)
        u += alpha * p
        r -= alpha * q
        z = r / diagonal
        rz, previous = np.dot(r, z), rz
        p = z + rz / previous * p
        count += 1
    return u
