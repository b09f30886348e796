"""Gravity in a star cluster, or a periodic Lennard-Jones fluid, by leapfrog over all pairs."""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import ambidex as ax
from common import check, load_table, picture, timed

SOFTENING = 0.05
CUTOFF = 2.5


class System(NamedTuple):
    """Positions and velocities have a row for each axis.

    For squared distances, `law` gives a pair's energy and its push over the distance, both for unit masses.
    """

    positions: ax.Array
    velocities: ax.Array
    masses: ax.Array
    law: Callable[[ax.Array], tuple[ax.Array, ax.Array]]
    box: float | None = None


def gravity(squares: ax.Array) -> tuple[ax.Array, ax.Array]:
    closeness = ax.rsqrt(squares + SOFTENING**2)
    return -closeness, -(closeness**3)


def lennard_jones(squares: ax.Array) -> tuple[ax.Array, ax.Array]:
    """Shifted, so that the energy is continuous at the cutoff."""
    inside = (squares > 0) & (squares < CUTOFF**2)
    second = 1 / squares
    sixth = second**3
    energy = 4 * (sixth * sixth - sixth - CUTOFF**-12 + CUTOFF**-6)
    return ax.where(inside, energy, 0), ax.where(inside, (48 * sixth - 24) * sixth * second, 0)


def cluster(count: int) -> ax.Array:
    """Plummer's density, with normal velocities of the local spread. Columns are as in an input file."""
    random = ax.random.default_rng(1)
    radius = ax.rsqrt(random.uniform(0.001, 0.99, count) ** (-2 / 3) - 1)
    direction = random.standard_normal((3, count))
    positions = radius * direction / ax.linalg.vector_norm(direction, axis=0)
    velocities = random.standard_normal((3, count)) * ax.rsqrt(6 * ax.sqrt(1 + radius**2))
    return ax.concat([positions, velocities, ax.full((1, count), 1 / count)]).T


def crystal(count: int, box: float) -> ax.Array:
    side = int(np.ceil(round(count ** (1 / 3), 9)))
    sites = ax.arange(count) // ax.asarray([[1], [side], [side * side]]) % side * (box / side)
    return ax.concat([sites, ax.random.default_rng(1).standard_normal((3, count)), ax.ones((1, count))]).T


def separations(system: System, positions: ax.Array) -> list[ax.Array]:
    """Each is an n x n matrix that is never stored. In a box, the nearest image counts."""
    gaps = [row[:, None] - row for row in positions]
    box = system.box
    return gaps if box is None else [gap - box * ax.round(gap * (1 / box)) for gap in gaps]


def accelerations(system: System, positions: ax.Array) -> ax.Array:
    x, y, z = separations(system, positions)
    push = system.law(x * x + y * y + z * z)[1] * system.masses
    components = [ax.sum(push * gap, axis=1) for gap in (x, y, z)]
    ax.eval(*components)  # Together, so that they share one pass over the pairs.
    return ax.stack(components)


def energies(system: System, positions: ax.Array, velocities: ax.Array) -> tuple[float, float]:
    """Kinetic and potential. The latter includes a constant from each particle with itself."""
    x, y, z = separations(system, positions)
    felt = ax.sum(system.law(x * x + y * y + z * z)[0] * system.masses, axis=1)
    kinetic, potential = (
        float(ax.sum(system.masses * each, dtype=ax.float64)) / 2 for each in (velocities**2, felt)
    )
    return kinetic, potential


def leapfrog(system: System, interval: float, steps: int) -> tuple[ax.Array, ax.Array]:
    positions, velocities = system.positions, system.velocities
    pull = accelerations(system, positions)
    for _ in range(steps):
        velocities = velocities + pull * (interval / 2)
        positions = positions + velocities * interval
        ax.eval(positions, velocities)
        pull = accelerations(system, positions)
        velocities = velocities + pull * (interval / 2)
    ax.eval(velocities)
    return positions, velocities


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("gravity", "fluid"))
    parser.add_argument(
        "table", nargs="?", help="rows of x, y, z, three velocities and mass, in reduced units"
    )
    parser.add_argument("--count", type=int, default=65_536, help="of particles, without a table")
    parser.add_argument("--density", type=float, default=0.8, help="of the fluid, which sets its box")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--interval", type=float, default=0.002)
    parser.add_argument("--picture")
    options = parser.parse_args()
    table = load_table(options.table, 7) if options.table else None
    count = options.count if table is None else table.shape[0]
    if count < 2 or not options.density > 0:
        parser.error("give at least two particles and a positive density")
    box = (count / options.density) ** (1 / 3) if options.kind == "fluid" else None
    if box is not None and box < 2 * CUTOFF:
        parser.error(f"the box is {box:.3g} wide, which is less than twice the cutoff. Use more particles")
    if table is None:
        table = cluster(count) if box is None else crystal(count, box)
    rows = table.T.astype(ax.float32)
    system = System(rows[:3], rows[3:6], rows[6], gravity if box is None else lennard_jones, box)

    before = energies(system, system.positions, system.velocities)
    with timed(f"{options.steps} steps of {count} particles"):
        positions, velocities = leapfrog(system, options.interval, options.steps)
    after = energies(system, positions, velocities)
    check("energy drift over kinetic energy", abs(sum(after) - sum(before)) / max(before[0], after[0]), 2e-3)
    impulse = ax.sum(system.masses * (velocities - system.velocities), axis=1)
    check("momentum drift", ax.max(abs(impulse)) / ax.sum(system.masses * abs(velocities)), 1e-5)
    if options.picture:
        shown = positions if box is None else positions[:, positions[2] % box < 1] % box
        with picture(
            options.picture, "The cluster" if box is None else "A slice of the fluid", "x", "y"
        ) as axes:
            axes.scatter(*np.asarray(shown[:2]), s=0.3 if box is None else 8, linewidths=0)
            axes.set(aspect="equal", **({"xlim": (-4, 4), "ylim": (-4, 4)} if box is None else {}))


if __name__ == "__main__":
    main()
