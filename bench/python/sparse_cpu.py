"""Sparse products and solvers beside SciPy and PyAMG, on the CPU. Words on the command line choose cases.

The multigrid cases need `pip install pyamg`, and take a quarter of an hour. SciPy's direct solves run once.
"""

import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy
import scipy.sparse.linalg as scipy_linalg

import ambidex as ax
from ambidex.sparse import linalg
from harness import BLAS_PAUSE_SECONDS, Case, Contender, report
from sparse_cases import (
    CG_STEPS,
    cg_steps,
    contrast,
    full_grid,
    grid,
    is_chosen,
    power_law,
    product,
    random_vector,
    to_tolerance,
)


def cases() -> Iterator[Case]:
    for name, make in [
        ("5-point 200^2", partial(grid, 200, 2)),
        ("5-point 2048^2", partial(grid, 2048, 2)),
        ("7-point 160^3", partial(grid, 160, 3)),
        ("27-point 128^3", partial(full_grid, 128)),
        ("power law 2e6", partial(power_law, 2_000_000)),
    ]:
        if not is_chosen(f"product {name} cg {name}"):
            continue
        theirs = make()
        ours, x = ax.sparse.csr_array(theirs), random_vector(theirs)
        yield Case(f"product {name}", [product(ours, x), Contender(partial(theirs.dot, x))], 1.5, 1e-12)
        if "point" in name:
            contenders = [
                Contender(partial(cg_steps, linalg, ours, ax.asarray(x))),
                Contender(partial(cg_steps, scipy_linalg, theirs, x)),
            ]
            yield Case(f"cg {name} x {CG_STEPS}", contenders, 1.5, 1e-10)


def timed(function: Any, *arguments: Any) -> tuple[Any, float]:
    time.sleep(BLAS_PAUSE_SECONDS)
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def report_multigrid() -> None:
    import pyamg

    print("set-up + cg to 1e-8, in s (iterations), the best of 2")
    for name, make in ("uniform", partial(grid, axes=3)), ("contrast 1e6", contrast):
        for side in 32, 64, 100, 160:
            theirs = make(side)
            b = random_vector(theirs)
            libraries = [
                (linalg, linalg.smoothed_aggregation, ax.sparse.csr_array(theirs)),
                (scipy_linalg, lambda a: pyamg.smoothed_aggregation_solver(a).aspreconditioner(), theirs),
            ]
            runs: list[list[tuple[float, str]]] = [[], []]
            for _ in range(2):
                for results, (solvers, set_up, a) in zip(runs, libraries, strict=True):
                    M, setting_up = timed(set_up, a)
                    (x, steps), solving = timed(to_tolerance, solvers, a, b, M)
                    if not np.linalg.norm(b - theirs @ np.asarray(x)) <= 2e-8 * np.linalg.norm(b):
                        sys.exit(f"multigrid {name} {side}^3: {solvers.__name__} missed the tolerance")
                    results.append((setting_up + solving, f"{setting_up:.2f} + {solving:.2f} ({steps})"))
            (ours, our_text), (peer, peer_text) = map(min, runs)
            times = f"Ambidex {our_text:20} PyAMG {peer_text:22}"
            print(f"{name:13}{side:4}^3  {times}{peer / ours:5.2f}x, target 2x", flush=True)


def report_direct() -> None:
    for name, a, target in [
        ("7-point 40^3", grid(40, 3), ", target 5x"),
        ("5-point 700^2", grid(700, 2), ""),
        ("3-point 1e6", grid(10**6, 1), ""),
    ]:
        b = random_vector(a)
        expected, peer = timed(scipy_linalg.spsolve, a.tocsc(), b)
        x, ours = min(
            (timed(linalg.spsolve, ax.sparse.csr_array(a), b) for _ in range(3)), key=lambda run: run[1]
        )
        if not np.linalg.norm(b - a @ np.asarray(x)) <= 10 * np.linalg.norm(b - a @ expected):
            sys.exit(f"spsolve {name}: the residual is larger than SciPy's")
        print(
            f"spsolve {name:14} Ambidex {ours:.2f} s  SciPy {peer:.2f} s  {peer / ours:.2f}x{target}",
            flush=True,
        )


def main() -> None:
    machine = ax.info()
    print(f"{machine.cpu}, {machine.threads} threads, {machine.simd}; SciPy {scipy.__version__}")
    with ax.use("cpu"):
        report(["Ambidex", "SciPy"], cases(), BLAS_PAUSE_SECONDS)
        if is_chosen("spsolve"):
            report_direct()
        if is_chosen("multigrid"):
            report_multigrid()


if __name__ == "__main__":
    main()
