"""Non-negative matrix factorisation, X ≈ W H, by majorisation and minimisation (Lee and Seung's updates)."""

import argparse
import sys

import numpy as np

import ambidex as ax
from common import check, load_table, picture, timed

TINY = 1e-300  # Keeps a row or column of zeros from giving 0 / 0.


def factorise(x: ax.Array, rank: int, steps: int) -> tuple[ax.Array, ax.Array, ax.Array]:
    """W, H, and the squared error after each step, relative to that of X itself.

    Each update minimises a bound that touches the error at the current point, so the error cannot rise.
    """
    random = ax.random.default_rng(1)
    w, h = random.random((x.shape[0], rank)), random.random((rank, x.shape[1]))
    errors = []
    for _ in range(steps):
        h = h * (w.T @ x) / (w.T @ w @ h + TINY)
        w = w * (x @ h.T) / (w @ (h @ h.T) + TINY)
        errors.append(ax.sum((x - w @ h) ** 2))
        ax.eval(w, h, errors[-1])
    return w, h, ax.stack(errors) / ax.sum(x**2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrix", nargs="?", help="by default a random one of the given size and rank")
    parser.add_argument("--size", type=int, default=2000)
    parser.add_argument("--rank", type=int, default=20)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--output", nargs=2, metavar=("W", "H"))
    parser.add_argument("--picture")
    options = parser.parse_args()
    if min(options.size, options.rank) < 1 or options.steps < 2:
        parser.error("give a positive size and rank, and at least two steps")
    if options.matrix:
        x = load_table(options.matrix)
        if ax.min(x) < 0 or ax.max(x) == 0:
            sys.exit(f"{options.matrix}: expected no negative entry, and some positive ones")
    else:
        random = ax.random.default_rng(2)
        x = (
            random.random((options.size, options.rank)) ** 4
            @ random.random((options.rank, options.size)) ** 4
        )
    ax.eval(x)

    with timed(f"{options.steps} steps at rank {options.rank} for shape {x.shape}"):
        w, h, errors = factorise(x, options.rank, options.steps)
    print(f"relative squared error: {float(errors[-1]):.3g}")
    check("the largest rise of the error", ax.max(ax.diff(errors)), 1e-14)
    for path, factor in zip(options.output or (), (w, h), strict=False):
        ax.save(path, factor)
    if options.picture:
        with picture(options.picture, "The error never rises", "step", "relative squared error") as axes:
            axes.semilogy(np.asarray(errors))


if __name__ == "__main__":
    main()
