"""Decompositions beside NumPy's and SciPy's, on the CPU. Words on the command line choose cases.

Each library may have its own OpenBLAS, so the first line names the kernel of all. Set OPENBLAS_CORETYPE if
they differ.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg
from threadpoolctl import threadpool_info

import ambidex as ax
from harness import BLAS_PAUSE_SECONDS, Case, Contender, report

VENDOR_TARGET = 0.9


def noise(*shape: int) -> Any:
    return np.random.default_rng(len(shape)).uniform(-1, 1, shape)


def positive(*shape: int) -> Any:
    half = noise(*shape)
    return half + half.mT + 4 * shape[-1] ** 0.5 * np.eye(shape[-1])


def case(
    name: str, target: float, work: Callable[..., Any], *arrays: Any, peer: Callable[..., Any] | None = None
) -> Case:
    """`work(xp, *arrays)` gives an array that the libraries agree on. A `peer` stands in for NumPy."""
    inputs = [ax.asarray(x) for x in arrays]

    def ours() -> Any:
        result = work(ax, *inputs)
        ax.eval(result)
        return result

    contenders = [Contender(ours), Contender(partial(peer or partial(work, np), *arrays))]
    return Case(f"{name} {arrays[0].shape}", contenders, target, tolerance=1e-8)


def cases() -> Iterator[Case]:
    def cholesky(xp: Any, a: Any) -> Any:
        return xp.linalg.cholesky(a)

    def det(xp: Any, a: Any) -> Any:
        return xp.linalg.det(a)

    lu_by_scipy = partial(scipy.linalg.lu, p_indices=True)
    yield case(
        "lu",
        VENDOR_TARGET,
        lambda xp, a: xp.linalg.lu(a).upper,
        noise(2000, 2000),
        peer=lambda a: lu_by_scipy(a)[2],
    )
    yield case("cholesky", VENDOR_TARGET, cholesky, positive(2000, 2000))
    yield case("slogdet", VENDOR_TARGET, lambda xp, a: xp.linalg.slogdet(a).logabsdet, noise(2000, 2000))
    yield case("qr", VENDOR_TARGET, lambda xp, a: xp.linalg.qr(a).Q, noise(2000, 1000))
    yield case("eigh", VENDOR_TARGET, lambda xp, a: xp.linalg.eigh(a).eigenvalues, positive(1000, 1000))
    yield case("svd", VENDOR_TARGET, lambda xp, a: xp.linalg.svd(a).S, noise(700, 700))
    yield case(
        "lstsq", VENDOR_TARGET, lambda xp, a, b: xp.linalg.lstsq(a, b)[0], noise(20_000, 200), noise(20_000)
    )
    yield case("matrix-vector", VENDOR_TARGET, lambda _, a, x: a @ x, noise(4000, 4000), noise(4000))
    yield case("dot", VENDOR_TARGET, lambda _, x: x @ x, noise(10**7))
    for shape in (500_000, 3, 3), (200_000, 8, 8), (20_000, 32, 32):
        yield case("cholesky", 1, cholesky, positive(*shape))
        yield case("det", 1, det, noise(*shape))


def main() -> None:
    libraries = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    print("; ".join(f"{pool['prefix']} {pool['version']}, {pool.get('architecture')}" for pool in libraries))
    with ax.use("cpu"):
        report(["Ambidex", "NumPy/SciPy"], cases(), BLAS_PAUSE_SECONDS)


if __name__ == "__main__":
    main()
