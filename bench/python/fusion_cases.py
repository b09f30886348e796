"""A pairwise sum and a per-element loop, written once for any array library."""

from typing import Any

import numpy as np

STEPS = 1000
LAYERS = 3000


def potential(xp: Any, targets: list[Any], sources: list[Any]) -> Any:
    (x, y, z), (u, v, w, q) = (each[:, None] for each in targets), sources
    squares = (x - u) ** 2 + (y - v) ** 2 + (z - w) ** 2
    return xp.sum(q * xp.rsqrt(squares) if hasattr(xp, "rsqrt") else q / xp.sqrt(squares), axis=1)


def points(count: int, arrays: int, seed: int) -> list[Any]:
    return list(np.random.default_rng(seed).random((arrays, count), np.float32))


def descent_step(
    xp: Any, random: Any, tables: list[Any], haste: Any, state: tuple[Any, ...]
) -> tuple[Any, ...]:
    """As in examples/applications/balloon.py."""
    fall, wind_east, wind_north = tables
    height, east, north, time = state
    layer = (height / 10).astype(xp.int32)
    down = fall[layer] * haste
    drop = xp.minimum(down * 3, height)
    span = drop / down
    east = east + (wind_east[layer] + 2 * random.standard_normal(height.size, xp.float32)) * span
    north = north + (wind_north[layer] + 2 * random.standard_normal(height.size, xp.float32)) * span
    return height - drop, east, north, time + span
