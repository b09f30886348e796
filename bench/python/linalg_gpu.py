"""Products and inverses beside CuPy, PyTorch and JAX. Words on the command line choose cases.

Each row gives the best warm time of every library, and under it the time of its first call and its error. For
a product that is the relative Frobenius error, and for an inverse or a solution LAPACK's residual ratio.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import cupy
import cupyx
import jax
import numpy as np
import torch

import ambidex as ax
from harness import Contender, best_times, show_time

LAPACK_LIMIT = 30


@dataclass
class Race:
    """Ambidex is the first contender.

    `error` judges a result as a CuPy array, and ours must be within `allowed`.
    """

    contenders: dict[str, Contender]
    error: Callable[[Any], float]
    allowed: float


def noise(shape: tuple[int, ...], dtype: Any, seed: int) -> Any:
    return cupy.random.default_rng(seed).random(shape, dtype=dtype) * 2 - 1


def finished(result: Any) -> Any:
    if isinstance(result, ax.Array):
        ax.eval(result)
    elif isinstance(result, jax.Array):
        result.block_until_ready()
    else:
        torch.cuda.synchronize()
    return result


def product_error(a: Any, b: Any) -> Callable[[Any], float]:
    exact = a.astype(np.float64) @ b.astype(np.float64)
    return lambda result: float(cupy.linalg.norm(result - exact) / cupy.linalg.norm(exact))


def one_norms(stack: Any) -> Any:
    return abs(stack).sum(-2, dtype=np.float64).max(-1)


def on_gpu(work: Callable[..., Any], *arrays: Any) -> dict[str, Contender]:
    """`work(xp, *arrays)` in each library, on its own copy of data that lies on the GPU."""

    def contender(call: Callable[..., Any], inputs: list[Any]) -> Contender:
        return Contender(lambda: finished(call(*inputs)), cupy.from_dlpack)

    return {
        "Ambidex": contender(partial(work, ax), [finished(ax.from_dlpack(x, copy=True)) for x in arrays]),
        "CuPy": contender(partial(work, cupy), list(arrays)),
        "PyTorch": contender(partial(work, torch), [torch.from_dlpack(x) for x in arrays]),
        "JAX": contender(jax.jit(partial(work, jax.numpy)), [jax.numpy.from_dlpack(x) for x in arrays]),
    }


def resident_product(n: int) -> Race:
    a, b = noise((n, n), np.float32, 1), noise((n, n), np.float32, 2)
    error = product_error(a, b)
    return Race(on_gpu(lambda _, x, y: x @ y, a, b), error, error(a @ b))


def host_product(n: int, dtype: Any) -> Race:
    on_card = noise((n, n), dtype, 1), noise((n, n), dtype, 2)
    a, b = (x.get() for x in on_card)
    calls = {
        "Ambidex": lambda: np.asarray(ax.asarray(a) @ ax.asarray(b)),
        "CuPy": lambda: (cupy.asarray(a) @ cupy.asarray(b)).get(),
        "PyTorch": lambda: (torch.from_numpy(a).cuda() @ torch.from_numpy(b).cuda()).cpu().numpy(),
        "JAX": lambda: np.asarray(jax.numpy.asarray(a) @ jax.numpy.asarray(b)),
    }
    contenders = {name: Contender(call, cupy.asarray) for name, call in calls.items()}
    return Race(contenders, product_error(*on_card), 20 * float(np.finfo(dtype).eps) * (n / 4000) ** 0.5)


def pinned_product(n: int, dtype: Any) -> Race:
    """Both sides start from and end in their own reused host memory."""
    on_card = noise((n, n), dtype, 1), noise((n, n), dtype, 2)
    error = product_error(*on_card)
    pinned = [cupyx.empty_pinned((n, n), dtype) for _ in range(3)]
    ours = [ax.asarray(x.get(out=buffer)) for x, buffer in zip(on_card, pinned, strict=False)]
    result = cupy.empty((n, n), dtype)

    def with_ambidex() -> Any:
        with ax.use("cpu"):
            for x in ours:
                x[0, 0] = x[0, 0]  # A write on the host drops the GPU's copy, so every call uploads.
        return np.asarray(ours[0] @ ours[1])

    def with_cupy() -> Any:
        for x, buffer in zip(on_card, pinned, strict=False):
            x.set(buffer)
        return cupy.matmul(*on_card, out=result).get(out=pinned[2])

    contenders = {
        "Ambidex": Contender(with_ambidex, cupy.asarray),
        "CuPy": Contender(with_cupy, cupy.asarray),
    }
    return Race(contenders, error, 20 * float(np.finfo(dtype).eps) * (n / 4000) ** 0.5)


def inverse(shape: tuple[int, ...], dtype: Any) -> Race:
    a = noise(shape, dtype, 3)

    def ratio(x: Any) -> float:
        residual = x.astype(np.float64) @ a.astype(np.float64) - cupy.eye(shape[-1])
        unit = shape[-1] * np.finfo(dtype).eps / 2
        return float((one_norms(residual) / (unit * one_norms(a) * one_norms(x))).max())

    return Race(on_gpu(lambda xp, x: xp.linalg.inv(x), a), ratio, LAPACK_LIMIT)


def systems(count: int, n: int) -> Race:
    a, b = noise((count, n, n), np.float64, 3), noise((count, n, 1), np.float64, 4)

    def ratio(x: Any) -> float:
        return float((one_norms(b - a @ x) / (2**-53 * one_norms(a) * one_norms(x))).max())

    return Race(on_gpu(lambda xp, x, y: xp.linalg.solve(x, y), a, b), ratio, LAPACK_LIMIT)


def cases() -> Iterator[tuple[str, float, Callable[[], Race]]]:
    """Each case's name, its target as a multiple of the best peer's speed, and its maker."""
    for n, dtype in (4000, np.float32), (8192, np.float64):
        yield f"NumPy to NumPy product {n} {dtype.__name__}", 4, partial(host_product, n, dtype)
        yield f"pinned host product {n} {dtype.__name__}", 1, partial(pinned_product, n, dtype)
    for n, target in (512, 0.95), (1000, 0.95), (4000, 2), (8192, 3):
        yield f"resident product {n} float32", target, partial(resident_product, n)
    for n, target in (500, 1.5), (1000, 1.5), (3000, 2), (8192, 2):
        yield f"inverse {n} float64", target, partial(inverse, (n, n), np.float64)
    yield "inverse 8192 float32", 2.5, partial(inverse, (8192, 8192), np.float32)
    for count, n in (10**6, 8), (10**5, 32):
        yield f"batched inv {count} x {n} float64", 3, partial(inverse, (count, n, n), np.float64)
        yield f"batched solve {count} x {n} float64", 3, partial(systems, count, n)


def run(name: str, target: float, race: Race) -> bool:
    firsts, errors = [], []
    for contender in race.contenders.values():
        torch.cuda.synchronize()
        start = time.perf_counter()
        result = contender.run()
        firsts.append(time.perf_counter() - start)
        errors.append(race.error(contender.to_numpy(result)))
        del result
    torch.cuda.synchronize()
    times = best_times(list(race.contenders.values()))
    speed = min(times[1:]) / times[0]
    right = errors[0] <= race.allowed
    verdict = "  WRONG" if not right else "  missed" if speed < target else ""
    print(f"{name:38}{''.join(f'{show_time(t):>12}' for t in times):48}{speed:7.2f}x{target:6.2f}x{verdict}")
    print(f"{'    first call':38}" + "".join(f"{show_time(t):>12}" for t in firsts))
    print(f"{'    error':38}" + "".join(f"{error:12.2g}" for error in errors), flush=True)
    return right


def main() -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["XLA_FLAGS"] = "--xla_gpu_enable_triton_gemm=false"  # Its search takes seconds for each shape.
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")
    torch.backends.cuda.matmul.allow_tf32 = False
    print(
        f"{torch.cuda.get_device_name():38}"
        + "".join(f"{x:>12}" for x in ("Ambidex", "CuPy", "PyTorch", "JAX"))
    )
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
