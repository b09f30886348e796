"""All shortest paths in a dense graph, by Floyd and Warshall's method."""

import numpy as np

SIZES = {"small": {"n": 200}, "large": {"n": 900}}


def inputs(n: int) -> tuple[np.ndarray]:
    return (np.random.default_rng(34).integers(1, 1000, (n, n), dtype=np.int32),)


def run(lengths: np.ndarray) -> np.ndarray:
    best = lengths.copy()
    for k in range(len(best)):
        best[:] = np.minimum(best, np.add.outer(best[:, k], best[k, :]))
    return best
