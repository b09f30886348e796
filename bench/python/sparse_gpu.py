"""Sparse products and solvers beside CuPy, on the GPU. Words on the command line choose cases."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cupy as cp
import cupyx.scipy.sparse as cupy_sparse
import cupyx.scipy.sparse.linalg as cupy_linalg

import ambidex as ax
from ambidex.sparse import linalg
from harness import Case, Contender, report
from sparse_cases import CG_STEPS, cg_steps, full_grid, grid, is_chosen, power_law, product, random_vector


def finished(work: Callable[[], Any]) -> Contender:
    def run() -> Any:
        result = work()
        cp.cuda.Device().synchronize()
        return result

    return Contender(run, cp.asnumpy)


def solve(solvers: Any, a: Any, b: Any, M: Any = None) -> Any:
    return solvers.cg(a, b, rtol=1e-8, M=M)[0]


def cases() -> Iterator[Case]:
    for name, make, product_target, step_target in [
        ("5-point 200^2", partial(grid, 200, 2), 1, 15),
        ("5-point 2048^2", partial(grid, 2048, 2), 1.4, 2),
        ("7-point 160^3", partial(grid, 160, 3), 1.4, 2),
        ("27-point 128^3", partial(full_grid, 128), 1.4, 2),
        ("power law 2e6", partial(power_law, 2_000_000), 0.95, None),
    ]:
        if not is_chosen(f"product {name} cg {name} multigrid {name}"):
            continue
        host = make()
        ours, theirs = ax.sparse.csr_array(host), cupy_sparse.csr_matrix(host)
        b = random_vector(host)
        our_b, their_b = ax.asarray(b), cp.asarray(b)
        yield Case(
            f"product {name}",
            [product(ours, b), finished(partial(theirs.dot, their_b))],
            product_target,
            1e-12,
        )
        if step_target:
            contenders = [
                Contender(partial(cg_steps, linalg, ours, our_b)),
                finished(partial(cg_steps, cupy_linalg, theirs, their_b)),
            ]
            yield Case(f"cg {name} x {CG_STEPS}", contenders, step_target, 1e-10)
        if name.startswith("7-point"):
            M = linalg.smoothed_aggregation(ours)
            contenders = [
                Contender(partial(solve, linalg, ours, our_b, M)),
                finished(partial(solve, cupy_linalg, theirs, their_b)),
            ]
            yield Case(f"multigrid {name}", contenders, 5, 1e-4)


def main() -> None:
    with ax.use("gpu"):
        print(f"{ax.info().gpu}; CuPy {cp.__version__}")
        report(["Ambidex", "CuPy"], cases())


if __name__ == "__main__":
    main()
