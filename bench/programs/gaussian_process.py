"""Gaussian-process regression with a Matern kernel whose length is chosen by marginal likelihood."""

import numpy as np

SIZES = {
    "small": {"n": 80, "queries": 100, "lengths": 300},
    "large": {"n": 2000, "queries": 1000, "lengths": 3},
}


def inputs(n: int, queries: int, lengths: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, int]:
    rng = np.random.default_rng(18)
    x = rng.uniform(-2, 2, (n, 3))
    y = np.sin(2 * x[:, 0]) * np.cos(x[:, 1]) + 0.3 * x[:, 2] + 0.1 * rng.standard_normal(n)
    return x, y, rng.uniform(-2, 2, (queries, 3)), 0.01, lengths


def run(
    x: np.ndarray, y: np.ndarray, queries: np.ndarray, noise: float, lengths: int
) -> tuple[np.ndarray, ...]:
    def kernel(a: np.ndarray, b: np.ndarray, length: float) -> np.ndarray:
        square = np.sum(a**2, 1).reshape(-1, 1) + np.sum(b**2, 1) - 2 * np.dot(a, b.T)
        s = np.sqrt(5 * np.maximum(square, 0)) / length
        return (1 + s + s**2 / 3) * np.exp(-s)

    def factor(length: float) -> np.ndarray:
        cov = kernel(x, x, length)
        cov[np.diag_indices_from(cov)] += noise
        return np.linalg.cholesky(cov)

    candidates = np.logspace(-0.5, 0.7, lengths)
    evidence = np.zeros(lengths)
    for i, length in enumerate(candidates):
        low = factor(length)
        white = np.linalg.solve(low, y)
        evidence[i] = -0.5 * white @ white - np.log(np.diag(low)).sum()
    best = candidates[np.argmax(evidence)]
    low = factor(best)
    cross = np.linalg.solve(low, kernel(x, queries, best))
    return cross.T @ np.linalg.solve(low, y), np.sqrt(1 - (cross**2).sum(axis=0)), evidence
