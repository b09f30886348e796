"""Which boxes overlap? A broad phase that sorts them into cells as wide as the widest box."""

import argparse
import sys

import numpy as np

import ambidex as ax
from common import check, load_table, picture, timed

MOST_CELLS = 2**20  # Along an axis, so that three cell numbers fit in one int64.


def overlap(low: ax.Array, high: ax.Array, other_low: ax.Array, other_high: ax.Array) -> ax.Array:
    """Each argument has a row for each axis. Boxes that touch overlap."""
    x, y, z = ((low[i] <= other_high[i]) & (other_low[i] <= high[i]) for i in range(3))
    return x & y & z


def overlapping_pairs(low: ax.Array, high: ax.Array) -> ax.Array:
    """Two rows of box numbers, with each pair once."""
    offsets = (low - ax.min(low, axis=1, keepdims=True)).astype(ax.float64)
    width = max(float(ax.max(high - low)) * 1.001, float(ax.max(offsets)) / (MOST_CELLS - 3), 1e-300)
    x, y, z = (offsets / width).astype(ax.int64) + 1
    keys = (z * MOST_CELLS + y) * MOST_CELLS + x
    order = ax.argsort(keys)
    keys, low, high = keys[order], low[:, order], high[:, order]
    ax.eval(keys, low, high)

    # A box's partners lie in the cells around its own. Each row of three cells is one run of the sorted keys,
    # and only the rows from its own onwards are searched.
    rows = ax.asarray([0, 1, MOST_CELLS - 1, MOST_CELLS, MOST_CELLS + 1])[:, None] * MOST_CELLS
    own = ax.arange(keys.size)
    starts = ax.reshape(ax.maximum(ax.searchsorted(keys, keys + rows - 1), own + 1), -1)
    counts = ax.reshape(ax.searchsorted(keys, keys + rows + 1, side="right"), -1) - starts
    runs = ax.repeat(ax.arange(counts.size), counts)
    first = runs % keys.size
    second = ax.arange(runs.size) + (starts + counts - ax.cumulative_sum(counts))[runs]
    ax.eval(first, second)
    hit = overlap(low[:, first], high[:, first], low[:, second], high[:, second])
    return order[ax.stack([first[hit], second[hit]])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", help="rows of a lower corner and an upper corner")
    parser.add_argument("--count", type=int, default=1_000_000, help="of random boxes, without a table")
    parser.add_argument("--output", help="a file for the pairs")
    parser.add_argument("--picture", help="of the boxes near one corner")
    options = parser.parse_args()
    if options.count < 1:
        parser.error("the count must be positive")
    if options.table:
        corners = load_table(options.table, 6).T
        low, high = corners[:3], corners[3:]
        if ax.any(high < low):
            sys.exit(f"{options.table}: an upper corner lies below its lower corner")
    else:
        random = ax.random.default_rng(1)
        low = random.uniform(0, 1.5 * options.count ** (1 / 3), (3, options.count), dtype=ax.float32)
        high = low + random.uniform(0.2, 1, low.shape, dtype=ax.float32)
    ax.eval(low, high)

    for attempt in ("first", "second"):
        with timed(f"{low.shape[1]} boxes, {attempt} call"):
            pairs = overlapping_pairs(low, high)
            ax.eval(pairs)
    print(pairs.shape[1], "pairs overlap")

    partners = ax.zeros(low.shape[1], dtype=ax.int64)
    ax.scatter_add(partners, pairs, 1)
    by_force = ax.sum(overlap(low[:, :500, None], high[:, :500, None], low, high), axis=1) - 1
    check("the partners of 500 boxes, against brute force", ax.max(abs(by_force - partners[:500])), 0)
    if options.output:
        ax.save(options.output, pairs.T)
    if options.picture:
        reach = (low - ax.min(low, axis=1, keepdims=True)) / ax.max(high - low)
        shown = (reach[0] < 20) & (reach[1] < 20) & (reach[2] < 1)
        (x, y, _), (width, height, _) = np.asarray(low[:, shown]), np.asarray((high - low)[:, shown])
        with picture(options.picture, "One layer of boxes; those in red overlap another", "x", "y") as axes:
            colours = np.where(np.asarray(partners[shown]) > 0, "tab:red", "tab:blue")
            axes.bar(x, height, width, y, align="edge", color=colours, alpha=0.5)


if __name__ == "__main__":
    main()
