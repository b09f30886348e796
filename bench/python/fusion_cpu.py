"""A pairwise sum beside NumPy, on the CPU."""

import numpy as np

import ambidex as ax
from fusion_cases import points, potential
from harness import Case, Contender, report


def main() -> None:
    targets, sources = points(2**13, 3, 1), points(2**12, 4, 2)
    ours = [[ax.asarray(x) for x in group] for group in (targets, sources)]
    contenders = [
        Contender(lambda: np.asarray(potential(ax, *ours))),
        Contender(lambda: potential(np, targets, sources)),
    ]
    with ax.use("cpu"):
        report(["Ambidex", "NumPy"], [Case("2^13 targets, 2^12 sources", contenders, 5, 1e-5)])


if __name__ == "__main__":
    main()
