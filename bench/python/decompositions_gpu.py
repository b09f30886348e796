"""Decompositions beside CuPy and PyTorch, which call cuSOLVER. Words on the command line choose cases.

Each row gives the best warm time of every library, and the error of ours as a LAPACK ratio. Our times include
the checks for NaN and ill-conditioning, which the peers do not make.
"""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import cupy
import cupyx.scipy.linalg
import torch

import ambidex as ax
from harness import show_time

LAPACK_LIMIT = 30
VENDOR_TARGET = 0.9
ROUNDOFF = 2**-53
SECONDS_FOR_EACH = 0.08


@dataclass
class Race:
    """`work(xp, *arrays)` runs in each library, unless a peer has a call of its own.

    `ratio` judges our results, as CuPy arrays.
    """

    arrays: list[Any]
    work: Callable[..., Any]
    ratio: Callable[..., float]
    with_cupy: Callable[..., Any] | None = None
    with_torch: Callable[..., Any] | None = None


def noise(*shape: int) -> Any:
    return cupy.from_dlpack(torch.rand(shape, dtype=torch.float64, device="cuda") * 2 - 1)


def positive(*shape: int) -> Any:
    half = noise(*shape)
    return half + half.swapaxes(-1, -2) + 4 * shape[-1] ** 0.5 * cupy.eye(shape[-1])


def one_norms(stack: Any) -> Any:
    return abs(stack).sum(-2).max(-1)


def ratio_of(product: Any, a: Any) -> float:
    return float((one_norms(product - a) / (max(a.shape[-2:]) * ROUNDOFF * one_norms(a))).max())


def lu(n: int) -> Race:
    """The peers leave the factors packed, as cuSOLVER does."""
    a = noise(n, n)
    return Race(
        [a],
        lambda xp, x: xp.linalg.lu(x),
        lambda rows, lower, upper: ratio_of(lower @ upper, a[rows]),
        partial(cupyx.scipy.linalg.lu_factor, check_finite=False),
        torch.linalg.lu_factor,
    )


def cholesky(*shape: int) -> Race:
    a = positive(*shape)
    return Race([a], lambda xp, x: xp.linalg.cholesky(x), lambda c: ratio_of(c @ c.swapaxes(-1, -2), a))


def det(*shape: int) -> Race:
    a = positive(*shape)[..., ::-1, :].copy()
    return Race(
        [a],
        lambda xp, x: xp.linalg.det(x),
        lambda d: float(abs(d / cupy.linalg.det(a) - 1).max()) / (shape[-1] * ROUNDOFF),
    )


def qr(m: int, n: int) -> Race:
    a = noise(m, n)
    return Race([a], lambda xp, x: xp.linalg.qr(x), lambda q, r: ratio_of(q @ r, a))


def eigh(*shape: int) -> Race:
    a = positive(*shape)
    return Race(
        [a],
        lambda xp, x: xp.linalg.eigh(x),
        lambda w, v: ratio_of(v * w[..., None, :] @ v.swapaxes(-1, -2), a),
    )


def svd(*shape: int) -> Race:
    a = noise(*shape)
    return Race([a], lambda xp, x: xp.linalg.svd(x), lambda u, s, vh: ratio_of(u * s[..., None, :] @ vh, a))


def lstsq(m: int, n: int) -> Race:
    a, b = noise(m, n), noise(m, 1)

    def ratio(x: Any) -> float:
        return float(one_norms(a.T @ (b - a @ x)) / (m * ROUNDOFF * one_norms(a.T) * one_norms(b)))

    return Race(
        [a, b], lambda xp, x, y: xp.linalg.lstsq(x, y)[0], ratio, partial(cupy.linalg.lstsq, rcond=None)
    )


def product(rows: tuple[int, ...], length: int) -> Race:
    a, v = noise(*rows, length), noise(length)
    return Race(
        [a, v],
        lambda _, x, y: x @ y,
        lambda z: float((abs(z - a @ v) / (ROUNDOFF * (abs(a) @ abs(v)))).max()),
    )


def cases() -> Iterator[tuple[str, float, Callable[[], Race]]]:
    """Each case's name, its target as a multiple of the best peer's speed, and its maker. All are float64."""
    for n in 3000, 8192:
        yield f"lu {n}", 1.5, partial(lu, n)
    yield "cholesky 8192", VENDOR_TARGET, partial(cholesky, 8192, 8192)
    yield "qr 8192 x 2048", VENDOR_TARGET, partial(qr, 8192, 2048)
    yield "eigh 2048", VENDOR_TARGET, partial(eigh, 2048, 2048)
    yield "svd 768", VENDOR_TARGET, partial(svd, 768, 768)
    yield "lstsq 50000 x 256", VENDOR_TARGET, partial(lstsq, 50_000, 256)
    yield "matrix-vector 16384", VENDOR_TARGET, partial(product, (16_384,), 16_384)
    yield "dot 2^27", VENDOR_TARGET, partial(product, (), 2**27)
    for count, n in (10**6, 8), (10**5, 32):
        yield f"batched cholesky {count} x {n}", 1, partial(cholesky, count, n, n)
        yield f"batched det {count} x {n}", 1, partial(det, count, n, n)
    yield "batched eigh 2000 x 16", VENDOR_TARGET, partial(eigh, 2000, 16, 16)
    yield "batched svd 2000 x 16", VENDOR_TARGET, partial(svd, 2000, 16, 16)


def best_time(call: Callable[[], Any]) -> float:
    """The least of at least two calls, the first of which may be cold."""
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < SECONDS_FOR_EACH:
        torch.cuda.synchronize()
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times)


def run(name: str, target: float, race: Race) -> bool:
    inputs = [ax.from_dlpack(x, copy=True) for x in race.arrays]
    tensors = [torch.from_dlpack(x) for x in race.arrays]

    def ours() -> tuple[Any, ...]:
        result = race.work(ax, *inputs)
        parts = result if isinstance(result, tuple) else (result,)
        ax.eval(*parts)
        return parts

    ratio = race.ratio(*(cupy.from_dlpack(x) for x in ours()))
    times = [
        best_time(ours),
        best_time(partial(race.with_cupy or partial(race.work, cupy), *race.arrays)),
        best_time(partial(race.with_torch or partial(race.work, torch), *tensors)),
    ]
    speed = min(times[1:]) / times[0]
    right = ratio < LAPACK_LIMIT
    verdict = "  WRONG" if not right else "  missed" if speed < target else ""
    cells = "".join(f"{show_time(seconds):>12}" for seconds in times)
    print(f"{name:32}{cells}{speed:7.2f}x{target:7.2f}x{ratio:10.2g}{verdict}", flush=True)
    return right


def main() -> None:
    torch.manual_seed(1)
    libraries = "".join(f"{x:>12}" for x in ("Ambidex", "CuPy", "PyTorch"))
    print(f"{torch.cuda.get_device_name():32}{libraries}{'speed':>8}{'target':>8}{'error':>10}")
    right = True
    with ax.use("gpu"):
        for name, target, make in cases():
            if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
                right &= run(name, target, make())
                cupy.get_default_memory_pool().free_all_blocks()
                torch.cuda.empty_cache()
    sys.exit(0 if right else 1)


if __name__ == "__main__":
    main()
