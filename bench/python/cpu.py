"""Ambidex beside NumPy on the CPU. Words on the command line choose the cases."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import ambidex as ax
from harness import Case, Contender, chain, report

LARGE = 2**24
SIDE = 4096
random = np.random.default_rng(0)


def evaluated(work: Callable[..., Any], *arrays: Any) -> Any:
    result = work(ax, *arrays)
    ax.eval(result)
    return result


def large(
    name: str, work: Callable[..., Any], *arrays: Any, target: float = 0.9, tolerance: float = 0
) -> Case:
    ours = partial(evaluated, work, *map(ax.asarray, arrays))
    return Case(name, [Contender(ours), Contender(partial(work, np, *arrays))], target, tolerance)


def tiny(name: str, work: Callable[..., Any], tolerance: float = 0) -> Case:
    """Work this small is done at the call, so there is nothing to wait for."""
    arrays = [random.random(8), random.random(8)]
    ours = partial(work, ax, *map(ax.asarray, arrays))
    return Case(
        f"8 elements: {name}", [Contender(ours), Contender(partial(work, np, *arrays))], 0.7, tolerance
    )


def large_cases(dtype: type[np.floating[Any]]) -> Iterator[Case]:
    x, y = (random.standard_normal(LARGE).astype(dtype) for _ in range(2))
    matrix = x.reshape(SIDE, SIDE)
    name = dtype.__name__
    eps = float(np.finfo(dtype).eps)
    yield large(f"{name} add", lambda xp, x, y: x + y, x, y)
    yield large(f"{name} exp", lambda xp, x: xp.exp(x), x, tolerance=4 * eps)
    yield large(f"{name} where", lambda xp, mask, x, y: xp.where(mask, x, y), x > 0, x, y)
    yield large(f"{name} to int32", lambda xp, x: x.astype(xp.int32), x)
    yield large(f"{name} from int16", lambda xp, x: x.astype(dtype), (x * 99).astype(np.int16))
    yield large(f"{name} transposed copy", lambda xp, x: x.T.copy(), matrix)
    # NumPy adds one row after another down a column, and its error grows accordingly.
    for axis in (None, 0, 1):
        yield large(
            f"{name} sum, axis {axis}", lambda xp, x, a=axis: xp.sum(x, axis=a), matrix, tolerance=200 * eps
        )
        yield large(f"{name} max, axis {axis}", lambda xp, x, a=axis: xp.max(x, axis=a), matrix)
    yield large(f"{name} argmax, axis 1", lambda xp, x: xp.argmax(x, axis=1), matrix)
    yield large(f"{name} argmax, rows of 8", lambda xp, x: xp.argmax(x, axis=1), x.reshape(-1, 8))
    yield large(f"{name} cumulative_sum", lambda xp, x: xp.cumulative_sum(x), x, tolerance=4096 * eps)
    yield large(f"{name} sort", lambda xp, x: xp.sort(x), x)
    yield large(f"{name} sort of rows", lambda xp, x: xp.sort(x), matrix)
    yield large(f"{name} argsort, 2^21", lambda xp, x: xp.argsort(x, stable=True), x[: 2**21])
    yield large(f"{name} take", lambda xp, x, i: xp.take(x, i), x, random.integers(0, LARGE, LARGE // 2))
    yield large(f"{name} mask", lambda xp, x, mask: x[mask], x, y > 0)


def cases() -> Iterator[Case]:
    inputs = (random.standard_normal(2**25, np.float32) for _ in range(3))
    yield large("chain, 2^25 float32", chain, *inputs, target=4, tolerance=1e-6)
    yield from large_cases(np.float32)
    yield from large_cases(np.float64)
    yield tiny("x + y", lambda xp, x, y: x + y)
    yield tiny("2.5 * x", lambda xp, x, y: 2.5 * x)
    yield tiny("x < y", lambda xp, x, y: x < y)
    yield tiny("exp", lambda xp, x, y: xp.exp(x), 1e-15)
    yield tiny("where", lambda xp, x, y: xp.where(x < y, x, y))
    yield tiny("astype", lambda xp, x, y: x.astype(xp.float32))
    yield tiny("sum", lambda xp, x, y: xp.sum(x), 1e-15)
    yield tiny("argmax", lambda xp, x, y: xp.argmax(x))
    yield tiny("x[1:] - x[:-1]", lambda xp, x, y: x[1:] - x[:-1])
    yield tiny("x[3]", lambda xp, x, y: x[3])
    yield tiny("x[x < y]", lambda xp, x, y: x[x < y])
    yield tiny("cumulative_sum", lambda xp, x, y: xp.cumulative_sum(x), 1e-15)
    yield tiny("sort", lambda xp, x, y: xp.sort(x))
    yield tiny("concat", lambda xp, x, y: xp.concat([x, y]))
    yield tiny("chain", lambda xp, x, y: chain(xp, x, y, y), 1e-15)


def main() -> None:
    machine = ax.info()
    print(f"{machine.cpu}, {machine.threads} threads, {machine.simd}; NumPy {np.__version__}; 2^24 elements")
    with ax.use("cpu"):
        report(["Ambidex", "NumPy"], cases())


if __name__ == "__main__":
    main()
