"""Times floating reductions and running totals on the device in AMBIDEX_DEVICE.

Words on the command line choose cases. Run it with two builds to compare them. The factors of `prod` and
`cumulative_prod` stay near 1, except in the cases named `vanishing`, whose products underflow.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import ambidex as ax
from harness import Contender, best_times, show_time

SIDES = (16, 256, 4096)
AXES = {"all": None, "rows": 1, "columns": 0}
REDUCTIONS = ("sum", "mean", "prod", "var", "std", "nanmean", "nanstd")
SCANS = ("cumulative_sum", "cumulative_prod")
PAIRS = 8192

Work = Callable[[], ax.Array]


def along(name: str, x: ax.Array, axis: int | None) -> Work:
    if name in SCANS and axis is None:
        x = ax.reshape(x, (-1,))
    return partial(getattr(ax, name), x, axis=axis)


def over_pairs(name: str, x: ax.Array) -> ax.Array:
    result: ax.Array = getattr(ax, name)(ax.rsqrt(ax.square(x[:, None] - x[None, :]) + 1), axis=1)
    return result


def rows(dtype: Any) -> Iterator[tuple[str, list[Work]]]:
    """Each row's name, and its work along each of AXES, or else one piece of work."""
    generator = np.random.default_rng(0)
    for shape in [*((side, side) for side in SIDES), (1 << 20, 4)]:
        uniform = ax.asarray(generator.random(shape).astype(dtype))
        near_one = ax.asarray((1 + 1e-4 * generator.standard_normal(shape)).astype(dtype))
        size = f"{shape[0]} x {shape[1]}"
        for name in REDUCTIONS + SCANS:
            yield f"{name} {size}", [along(name, near_one, axis) for axis in AXES.values()]
        for name in ("prod", "cumulative_prod"):
            yield f"vanishing {name} {size}", [along(name, uniform, axis) for axis in AXES.values()]
    images = ax.asarray(generator.random((8, 512, 512)).astype(dtype))
    for window, stride in ((2, 2), (3, 3), (3, 1)):
        pool = partial(ax.signal.mean_pool2d, images, window, stride)
        yield f"mean_pool2d {window} x {window}, stride {stride}", [pool]
    points = ax.asarray(generator.random(PAIRS).astype(dtype))
    for name in ("sum", "mean"):
        yield f"{name} of {PAIRS}^2 pairs", [partial(over_pairs, name, points)]


def finish(work: Work) -> None:
    ax.eval(work())


def main() -> None:
    print(f"{'':50}" + "".join(f"{name:>12}" for name in AXES))
    for dtype in ("float32", "float64"):
        for name, works in rows(dtype):
            if sys.argv[1:] and not any(word in f"{dtype} {name}" for word in sys.argv[1:]):
                continue
            for work in works:
                finish(work)
            times = best_times([Contender(partial(finish, work)) for work in works])
            print(f"{dtype} {name:42}" + "".join(f"{show_time(each):>12}" for each in times), flush=True)


if __name__ == "__main__":
    main()
