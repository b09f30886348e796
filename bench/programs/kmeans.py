"""Lloyd's k-means on overlapping clouds of points."""

import numpy as np

SIZES = {
    "small": {"n": 1500, "dims": 4, "k": 8, "rounds": 150},
    "large": {"n": 200_000, "dims": 16, "k": 16, "rounds": 6},
}


def inputs(n: int, dims: int, k: int, rounds: int) -> tuple[np.ndarray, np.ndarray, int]:
    rng = np.random.default_rng(12)
    truth = 1.5 * rng.standard_normal((k, dims))
    points = truth[rng.integers(k, size=n)] + rng.standard_normal((n, dims))
    return points, points[rng.choice(n, k, replace=False)], rounds


def run(points: np.ndarray, start: np.ndarray, rounds: int) -> tuple[np.ndarray, ...]:
    centres = start.copy()
    for _ in range(rounds):
        dist = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2)
        labels = dist.argmin(axis=1)
        for c in range(len(centres)):
            members = points[labels == c]
            if len(members) > 0:
                centres[c] = members.mean(axis=0)
    inertia = dist[np.arange(len(points)), labels].sum()
    return centres, np.bincount(labels, minlength=len(centres)), np.array([inertia])
