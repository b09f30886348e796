"""The Coulomb potential around a molecule, from a PQR file, in kT/e at 298.15 K."""

import argparse
import re
import sys
from pathlib import Path

import ambidex as ax
from common import check, picture, show_field, timed

BJERRUM_LENGTH = 560.46  # In a vacuum, in ångströms.
SMALLEST_RADIUS = 0.5
MARGIN = 10.0


def read_atoms(path: Path) -> ax.Array:
    """A row of x, y, z, charge and radius for each atom. Negative fields may run into the one before."""
    atoms = []
    for number, line in enumerate(path.read_text(errors="replace").splitlines(), 1):
        if line.startswith(("ATOM", "HETATM")):
            fields = re.findall(r"-?\d*\.\d+", line)
            if len(fields) != 5:
                sys.exit(
                    f"{path}, line {number}: expected x, y, z, charge and radius, each with a decimal point"
                )
            atoms.append([float(field) for field in fields])
    if not atoms:
        sys.exit(f"{path}: there is no ATOM or HETATM line")
    return ax.asarray(atoms, dtype=ax.float32)


def potential(atoms: ax.Array, axes: list[ax.Array], dielectric: float) -> ax.Array:
    """Each charge is spread over its atom's surface, so the potential stays finite inside."""
    u, v, w, charge, radius = ax.unstack(atoms, axis=1)
    x, y, z = axes[0][:, None, None, None], axes[1][:, None, None], axes[2][:, None]
    distances = ax.maximum(
        (x - u) ** 2 + (y - v) ** 2 + (z - w) ** 2, ax.maximum(radius, SMALLEST_RADIUS) ** 2
    )
    return ax.sum(charge * ax.rsqrt(distances), axis=3) * (BJERRUM_LENGTH / dielectric)


def write_opendx(path: Path, values: ax.Array, axes: list[ax.Array], spacing: float) -> None:
    counts = " ".join(map(str, values.shape))
    flat = ax.reshape(values, -1).tolist()
    lines = [
        f"object 1 class gridpositions counts {counts}",
        "origin " + " ".join(f"{float(axis[0]):.6g}" for axis in axes),
        *("delta " + " ".join(str(spacing if i == j else 0) for j in range(3)) for i in range(3)),
        f"object 2 class gridconnections counts {counts}",
        f"object 3 class array type double rank 0 items {values.size} data follows",
        *(" ".join(f"{value:.6e}" for value in flat[i : i + 3]) for i in range(0, len(flat), 3)),
        'attribute "dep" string "positions"',
        'object "potential" class field',
        *(f'component "{name}" value {i}' for i, name in enumerate(("positions", "connections", "data"), 1)),
    ]
    path.write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pqr", type=Path)
    parser.add_argument("--spacing", type=float, default=0.25, help="in ångströms")
    parser.add_argument("--dielectric", type=float, default=78.54)
    parser.add_argument("--dx", type=Path, help="the OpenDX file to write")
    parser.add_argument("--picture", help="of the middle slice")
    options = parser.parse_args()
    if not (options.spacing > 0 and options.dielectric > 0):
        parser.error("the spacing and the dielectric constant must be positive")
    atoms = read_atoms(options.pqr)

    # Far away, any molecule looks like its net charge.
    far = [ax.asarray([distance], dtype=ax.float32) for distance in (6e5, 0, 8e5)]
    seen = potential(atoms, far, 1)[0, 0, 0] * 1e6 / BJERRUM_LENGTH
    check("the charge seen from afar", abs(seen - ax.sum(atoms[:, 3])) / ax.sum(abs(atoms[:, 3])), 1e-3)

    ends = [(float(ax.min(atoms[:, i])) - MARGIN, float(ax.max(atoms[:, i])) + MARGIN) for i in range(3)]
    axes = [ax.arange(low, high, options.spacing, dtype=ax.float32) for low, high in ends]
    with timed(f"{atoms.shape[0]} atoms on a grid of {' x '.join(str(axis.size) for axis in axes)}"):
        values = potential(atoms, axes, options.dielectric)
        ax.eval(values)
    if options.dx:
        write_opendx(options.dx, values, axes, options.spacing)
    if options.picture:
        middle = values[:, :, axes[2].size // 2].T
        reach = float(ax.max(abs(middle)))
        with picture(options.picture, "Potential in the middle slice", "x, Å", "y, Å") as plot:
            show_field(plot, middle, ends[0] + ends[1], "kT/e", cmap="RdBu", vmin=-reach, vmax=reach)


if __name__ == "__main__":
    main()
