"""A softened star cluster advanced by kick-drift-kick leapfrog with direct summation."""

import numpy as np

SIZES = {"small": {"n": 48, "steps": 1000}, "large": {"n": 2500, "steps": 5}}


def inputs(n: int, steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float, int]:
    rng = np.random.default_rng(11)
    return (
        rng.standard_normal((n, 3)),
        0.3 * rng.standard_normal((n, 3)),
        rng.uniform(0.5, 1.5, n) / n,
        0.2,
        1e-3,
        steps,
    )


def run(
    pos: np.ndarray, vel: np.ndarray, mass: np.ndarray, soft: float, dt: float, steps: int
) -> tuple[np.ndarray, ...]:
    def acceleration(pos: np.ndarray) -> np.ndarray:
        d = pos[np.newaxis, :, :] - pos[:, np.newaxis, :]
        pull = ((d**2).sum(axis=-1) + soft**2) ** -1.5
        np.fill_diagonal(pull, 0.0)
        return (d * (pull * mass)[:, :, np.newaxis]).sum(axis=1)

    pos = pos.copy()
    vel = vel - np.average(vel, axis=0, weights=mass)  # the centre-of-mass frame
    acc = acceleration(pos)
    for _ in range(steps):
        vel += 0.5 * dt * acc
        pos += dt * vel
        acc = acceleration(pos)
        vel += 0.5 * dt * acc
    i, j = np.triu_indices(len(mass), k=1)
    r = np.linalg.norm(pos[i] - pos[j], axis=1)
    kinetic = 0.5 * np.sum(mass[:, None] * vel**2)
    potential = -np.sum(mass[i] * mass[j] / np.sqrt(r**2 + soft**2))
    return pos, vel, np.array([kinetic, potential])
