"""Ambidex beside CuPy, PyTorch and JAX, on data that lies on the GPU. Words on the command line choose cases.

JAX compiles each case with `jit`; the others run as written. Every call waits for its result.
"""

import os
from collections.abc import Callable, Iterator
from typing import Any

import cupy
import jax
import numpy as np
import torch

import ambidex as ax
from harness import Case, Contender, chain, report

Work = Callable[..., Any]
SIDE = 8192


def with_ambidex(work: Work, arrays: list[Any]) -> Contender:
    inputs = [ax.from_dlpack(array, copy=True) for array in arrays]

    def run() -> Any:
        result = work(ax, *inputs)
        ax.eval(result)
        return result

    return Contender(run)


def with_cupy(work: Work, arrays: list[Any]) -> Contender:
    def run() -> Any:
        result = work(cupy, *arrays)
        cupy.cuda.get_current_stream().synchronize()
        return result

    return Contender(run, cupy.asnumpy)


def with_torch(work: Work, arrays: list[Any]) -> Contender:
    inputs = [torch.from_dlpack(array) for array in arrays]

    def run() -> Any:
        result = work(torch, *inputs)
        torch.cuda.synchronize()
        return result

    return Contender(run, lambda result: result.cpu().numpy())


def with_jax(work: Work, arrays: list[Any]) -> Contender:
    inputs = [jax.numpy.from_dlpack(array) for array in arrays]
    compiled = jax.jit(lambda *given: work(jax.numpy, *given))
    return Contender(lambda: compiled(*inputs).block_until_ready())


def case(name: str, work: Work, arrays: list[Any], target: float = 0.9, tolerance: float = 0) -> Case:
    libraries = (with_ambidex, with_cupy, with_torch, with_jax)
    return Case(name, [library(work, arrays) for library in libraries], target, tolerance)


def running_sum(xp: Any, x: Any, axis: int) -> Any:
    return ax.cumulative_sum(x, axis=axis) if xp is ax else xp.cumsum(x, axis)


def largest(xp: Any, x: Any, axis: int) -> Any:
    return torch.amax(x, axis) if xp is torch else xp.max(x, axis)


def sort(xp: Any, x: Any) -> Any:
    return torch.sort(x).values if xp is torch else xp.sort(x)


def argsort(xp: Any, x: Any) -> Any:
    return cupy.argsort(x) if xp is cupy else xp.argsort(x, stable=True)


def cases() -> Iterator[Case]:
    random = cupy.random.default_rng(0)
    inputs = [random.standard_normal(2**27, dtype=cupy.float32) for _ in range(3)]
    yield case("chain, 2^27 float32", chain, inputs, target=1, tolerance=1e-6)
    for dtype in ("float32", "float64"):
        x = random.random(SIDE * SIDE, dtype=dtype)
        matrix = [x.reshape(SIDE, SIDE)]
        slack = 200 * float(np.finfo(dtype).eps)
        yield case(f"{dtype} sum", lambda xp, x: xp.sum(x), [x], tolerance=slack)
        for axis in (0, 1):
            yield case(
                f"{dtype} sum, axis {axis}", lambda xp, x, a=axis: xp.sum(x, a), matrix, tolerance=slack
            )
            yield case(f"{dtype} max, axis {axis}", lambda xp, x, a=axis: largest(xp, x, a), matrix)
            yield case(
                f"{dtype} cumulative_sum, axis {axis}",
                lambda xp, x, a=axis: running_sum(xp, x, a),
                matrix,
                tolerance=slack,
            )
        yield case(f"{dtype} cumulative_sum", lambda xp, x: running_sum(xp, x, 0), [x], tolerance=slack)
        yield case(f"{dtype} sort", sort, [x])
        yield case(f"{dtype} sort of rows", sort, matrix)
        yield case(f"{dtype} argsort", argsort, [x])


def main() -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # JAX would take most of the memory for itself.
    jax.config.update("jax_enable_x64", True)
    with ax.use("gpu"):
        gpu = ax.info().gpu
        versions = f"CuPy {cupy.__version__}, PyTorch {torch.__version__}, JAX {jax.__version__}"
        print(f"{gpu.name if gpu else ''}; {versions}; 2^26 elements")
        report(["Ambidex", "CuPy", "PyTorch", "JAX"], cases())


if __name__ == "__main__":
    main()
