"""Where will a weather balloon's payload land? Monte Carlo descents with uncertain drag and wind."""

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any, NamedTuple

import ambidex as ax
from common import check, picture, show_field, timed

GAS_CONSTANT = 287.053  # Of dry air, in J/(kg K).
GRAVITY = 9.80665
SEA_LEVEL_DENSITY = 1.225
KNOT = 0.514444
METRES_PER_DEGREE = 111_195
LAYER = 10.0  # Metres.


class Air(NamedTuple):
    """The density and the wind in each layer above the ground."""

    ground: float
    density: ax.Array
    east: ax.Array
    north: ax.Array


def layer_heights(ground: float, top: float) -> ax.Array:
    return ground + (ax.arange(int((top - ground) / LAYER) + 1) + 0.5) * LAYER


def standard_density(heights: ax.Array) -> ax.Array:
    """Integrates the hydrostatic equation through the standard atmosphere's temperatures, up to 51 km."""
    grid = layer_heights(0, 51_000)
    kelvin = ax.interp(grid, [0, 11e3, 20e3, 32e3, 47e3], [288.15, 216.65, 216.65, 228.65, 270.65])
    fall = GRAVITY * LAYER / (GAS_CONSTANT * kelvin)
    return ax.interp(
        heights, grid, 101_325 * ax.exp(fall / 2 - ax.cumulative_sum(fall)) / (GAS_CONSTANT * kelvin)
    )


def read_sounding(path: Path, top: float) -> Air:
    """The University of Wyoming's text list. Above its top the wind is held, and the air is standard."""
    levels: list[list[float]] = []
    for line in path.read_text(errors="replace").splitlines():
        try:
            level = [float(line[7 * column : 7 * column + 7]) for column in (0, 1, 2, 6, 7)]
        except ValueError:
            continue  # A heading, or a level without all its readings.
        if not levels or level[1] > levels[-1][1]:
            levels.append(level)
    if len(levels) < 2 or levels[0][1] >= top:
        sys.exit(
            f"{path}: expected two or more levels with PRES, HGHT, TEMP, DRCT and SKNT, from below the burst"
        )
    hectopascals, height, celsius, degrees, knots = ax.unstack(ax.asarray(levels), axis=1)
    heights = layer_heights(levels[0][1], top)
    excess = 100 * hectopascals / (GAS_CONSTANT * (celsius + 273.15)) / standard_density(height)
    # A wind's direction is the one that it comes from.
    east, north = (-KNOT * knots * part(degrees * ax.pi / 180) for part in (ax.sin, ax.cos))
    excess, east, north = (ax.interp(heights, height, values) for values in (excess, east, north))
    return Air(levels[0][1], excess * standard_density(heights), east, north)


def descend(
    air: Air, top: float, speed: float, count: int, doubt: float, steps: int = 1000
) -> list[ax.Array]:
    """Metres east and north, and seconds. `speed` is the rate of descent at sea level.

    A `doubt` of 1 means 10% on the drag, a steady 1.5 m/s on the wind, and gusts of 2 m/s.
    """
    random = ax.random.default_rng(1)

    def noise(size: float) -> ax.Array:
        return size * doubt * random.standard_normal(count, ax.float32)

    # Drag balances weight, so the speed goes as one over the root of the density and of the drag.
    fall = speed * ax.sqrt(SEA_LEVEL_DENSITY / air.density)
    interval = float(ax.sum(LAYER / fall)) / steps
    fall, wind_east, wind_north = (table.astype(ax.float32) for table in (fall, air.east, air.north))
    haste, error_east, error_north = ax.exp(noise(0.05)), noise(1.5), noise(1.5)
    ax.eval(haste, error_east, error_north)

    def step(height: ax.Array, east: ax.Array, north: ax.Array, time: ax.Array) -> tuple[ax.Array, ...]:
        layer = (height / LAYER).astype(ax.int32)
        down = fall[layer] * haste
        drop = ax.minimum(down * interval, height)
        span = drop / down
        east = east + (wind_east[layer] + error_east + noise(2)) * span
        north = north + (wind_north[layer] + error_north + noise(2)) * span
        return height - drop, east, north, time + span

    zero = ax.zeros(count, dtype=ax.float32)
    start = (zero + (top - air.ground), zero, zero, zero)
    return list(ax.iterate(step, start, 10 * steps, until=lambda height, *_: height <= 0).state[1:])


def zone(east: ax.Array, north: ax.Array, share: float) -> ax.Array:
    """The outline, as two rows, of the smallest ellipse of the landings' own shape that holds this share."""
    points = ax.stack([east, north]).astype(ax.float64)
    centre = ax.mean(points, axis=1, keepdims=True)
    shape = ax.linalg.cholesky((points - centre) @ (points - centre).T / east.size)
    radius = ax.quantile(ax.linalg.vector_norm(ax.linalg.inv(shape) @ (points - centre), axis=0), share)
    angles = ax.arange(73) % 72 * (ax.pi / 36)
    return centre + radius * shape @ ax.stack([ax.cos(angles), ax.sin(angles)])


def geojson(latitude: float, longitude: float, centre: list[float], zones: dict[str, ax.Array]) -> str:
    def place(east: float, north: float) -> list[float]:
        across = METRES_PER_DEGREE * math.cos(math.radians(latitude))
        return [round(longitude + east / across, 6), round(latitude + north / METRES_PER_DEGREE, 6)]

    def feature(name: str, kind: str, coordinates: list[Any]) -> dict[str, Any]:
        return {
            "type": "Feature",
            "properties": {"name": name},
            "geometry": {"type": kind, "coordinates": coordinates},
        }

    features = [feature("landing point", "Point", place(*centre))]
    features += [
        feature(name, "Polygon", [[place(*p) for p in ring.T.tolist()]]) for name, ring in zones.items()
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


def draw(path: str, east: ax.Array, north: ax.Array, zones: dict[str, ax.Array]) -> None:
    bins = 120
    edges = [float(end(x)) / 1000 for x in (east, north) for end in (ax.min, ax.max)]
    column, row = (
        ((x - ax.min(x)) / (ax.max(x) - ax.min(x)) * (bins - 0.01)).astype(ax.int64) for x in (east, north)
    )
    counts = ax.zeros((bins, bins))
    ax.scatter_add(counts, (row, column), 1)
    with picture(path, "Landings, with the 50% and 95% zones", "km east", "km north") as axes:
        show_field(axes, counts, tuple(edges), "landings")
        for ring in zones.values():
            axes.plot(*(ring / 1000).tolist(), color="white", linewidth=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sounding", nargs="?", type=Path, help="by default standard air, with 10 m/s from the west"
    )
    parser.add_argument("--burst", type=float, default=30_000, help="metres above the sea")
    parser.add_argument("--speed", type=float, default=5, help="the rate of descent at sea level, in m/s")
    parser.add_argument(
        "--place", type=float, nargs=2, default=(35.18, -97.44), metavar=("LATITUDE", "LONGITUDE")
    )
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument("--geojson", type=Path)
    parser.add_argument("--picture")
    options = parser.parse_args()
    if not (0 < options.burst <= 51_000 and options.speed > 0 and options.count >= 10):
        parser.error("the burst must be within 51 km, the speed positive, and the count at least 10")

    heights = layer_heights(0, options.burst)
    steady = Air(
        0, ax.full_like(heights, SEA_LEVEL_DENSITY), ax.full_like(heights, 10), ax.zeros_like(heights)
    )
    drift = descend(steady, options.burst, options.speed, 10, doubt=0)[0]
    check("drift in uniform air", ax.max(abs(drift / (10 * options.burst / options.speed) - 1)), 1e-4)

    air = steady._replace(density=standard_density(heights))
    if options.sounding:
        air = read_sounding(options.sounding, options.burst)
    with timed(f"{options.count} descents"):
        east, north, time = descend(air, options.burst, options.speed, options.count, doubt=1)
        zones = {f"{percent}% zone": zone(east, north, percent / 100) for percent in (50, 95)}
        centre = [float(ax.mean(east)), float(ax.mean(north))]
    minutes = float(ax.mean(time)) / 60
    print(
        f"lands {centre[0] / 1000:.1f} km east and {centre[1] / 1000:.1f} km north, in {minutes:.0f} minutes"
    )
    if options.geojson:
        options.geojson.write_text(geojson(options.place[0], options.place[1], centre, zones))
    if options.picture:
        draw(options.picture, east, north, zones)


if __name__ == "__main__":
    main()
