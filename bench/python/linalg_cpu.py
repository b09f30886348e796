"""The inverse beside NumPy's, on the CPU. Words on the command line choose cases.

Each side has its own copy of OpenBLAS, so the first line names the kernel of both. Set OPENBLAS_CORETYPE if
they differ.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_info

import ambidex as ax
from harness import BLAS_PAUSE_SECONDS, Case, Contender, report


def cases() -> Iterator[Case]:
    for shape, target in ((3000, 3000), 1.5), ((200_000, 8, 8), 4), ((20_000, 32, 32), 1), ((3, 3), 1):
        a = np.random.default_rng(1).uniform(-1, 1, shape)
        contenders = [Contender(partial(ax.linalg.inv, ax.asarray(a))), Contender(partial(np.linalg.inv, a))]
        yield Case(f"inverse {shape} float64", contenders, target, tolerance=1e-7)


def main() -> None:
    libraries = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    print("; ".join(f"{pool['prefix']} {pool['version']}, {pool.get('architecture')}" for pool in libraries))
    with ax.use("cpu"):
        report(["Ambidex", "NumPy"], cases(), BLAS_PAUSE_SECONDS)


if __name__ == "__main__":
    main()
