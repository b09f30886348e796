"""Grids of coordinates and indices, and matrices with a pattern."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy

from ambidex.numpy._creation import arange, array, linspace
from ambidex.numpy._function import Function, native, require
from ambidex.numpy._indexing import bounded, nonzero
from ambidex.numpy._operands import (
    NUMBERS,
    aliased,
    cast,
    checked_dtype,
    core,
    extents,
    flat,
    operand,
    operands,
    own,
    positions,
    result,
)
from ambidex.numpy._typing import Array, ArrayLike, DTypeLike, ShapeLike
from ambidex.numpy._views import rearranged


def _open(vectors: list[Array]) -> tuple[Array, ...]:
    """Each vector along an axis of its own."""
    rank = len(vectors)
    return tuple(vector[(*[None] * i, ..., *[None] * (rank - i - 1))] for i, vector in enumerate(vectors))


def _dense(grids: tuple[Array, ...]) -> tuple[Array, ...]:
    """Copies in the common shape. They take no memory until they are written."""
    shape = numpy.broadcast_shapes(*(grid.shape for grid in grids))
    return tuple(own(core.full(shape, grid)) for grid in grids)


@native(computes=False)
def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Array, ...]:
    require(indexing in ("xy", "ij") and copy)
    grids = _open([flat(x).copy() for x in operands(xi)])
    if indexing == "xy" and len(grids) > 1:
        grids = tuple(grid.swapaxes(0, 1) for grid in grids)
    return grids if sparse else _dense(grids)


@native(computes=False)
def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    vectors = [positions(x) if not hasattr(x, "dtype") and len(x) == 0 else operand(x) for x in args]
    require(all(x.ndim == 1 for x in vectors))
    return _open([nonzero(x)[0] if x.dtype == bool else x for x in vectors])


@native(computes=False)
def indices(dimensions: ShapeLike, dtype: DTypeLike = int, sparse: bool = False) -> Any:
    require(all(extent >= 0 for extent in dimensions))
    grids = _open([arange(extent, dtype=dtype) for extent in dimensions])
    return grids if sparse else own(core.stack(_dense(grids)))


@native(computes=False)
def fromfunction(
    function: Callable[..., Any], shape: ShapeLike, *, dtype: DTypeLike = float, **kwargs: Any
) -> Any:
    require("like" not in kwargs)
    return function(*_dense(indices(shape, dtype, sparse=True)), **kwargs)


@native(computes=False)
def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float) -> Array:
    return own(core.tril(core.ones((N, N if M is None else M), checked_dtype(dtype)), operator.index(k)))


def _matrices(m: ArrayLike) -> Array:
    x = operand(m)
    return core.broadcast_to(x, x.shape * 2) if x.ndim == 1 else x


@native(computes=False)
def tril(m: ArrayLike, k: int = 0) -> Array:
    return own(core.tril(_matrices(m), operator.index(k)))


@native(computes=False)
def triu(m: ArrayLike, k: int = 0) -> Array:
    return own(core.triu(_matrices(m), operator.index(k)))


@native(computes=False)
def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    return nonzero(tri(n, m, k, bool))


@native(computes=False)
def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    return nonzero(~tri(n, m, k - 1, bool))


@native(computes=False)
def tril_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    rows, columns = arr.shape
    return tril_indices(rows, k, columns)


@native(computes=False)
def triu_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    rows, columns = arr.shape
    return triu_indices(rows, k, columns)


@native(computes=False)
def mask_indices(n: int, mask_func: Callable[..., Any], k: int = 0) -> tuple[Array, ...]:
    return nonzero(mask_func(own(core.ones((n, n), int)), k))


@native(computes=False)
def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    return (arange(n),) * ndim


@native(computes=False)
def diag_indices_from(arr: Array) -> tuple[Array, ...]:
    (extent,) = set(arr.shape)
    require(arr.ndim >= 2)
    return diag_indices(extent, arr.ndim)


@native(computes=False)
def diagflat(v: ArrayLike, k: int = 0) -> Array:
    x = flat(operand(v))
    matrix = own(core.zeros((x.size + abs(k),) * 2, x.dtype))
    first = k if k >= 0 else -k * len(matrix)
    flat(matrix)[first :: len(matrix) + 1][: x.size] = x
    return matrix


@native(computes=False)
def diag(v: ArrayLike, k: int = 0) -> Array:
    if numpy.ndim(v) == 1:
        return diagflat(v, k)
    x = aliased(v)
    require(x.ndim == 2)
    return rearranged(x, lambda outline: outline.diagonal(k))


@native()
def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    x = operand(x)
    (length,) = x.shape
    count = length if N is None else N
    column = cast(x, numpy.promote_types(x.dtype, int))[:, None]
    powers = core.cumulative_prod(core.where(arange(count) > 0, column, 1), axis=1)
    require(count >= 0)
    return own(powers) if increasing else own(powers)[:, ::-1].copy()


@native(computes=False)
def unravel_index(indices: ArrayLike, shape: ShapeLike, order: str = "C") -> tuple[Array, ...]:
    rest, sizes = positions(indices), extents(shape)
    require(order in ("C", "F") and sizes and ((rest >= 0) & (rest < math.prod(sizes))).all())
    direction = -1 if order == "C" else 1
    coordinates = []
    for extent in sizes[::direction]:
        rest, coordinate = divmod(rest, extent)
        coordinates.append(coordinate)
    return tuple(coordinates[::direction])


@native(computes=False)
def ravel_multi_index(multi_index: Any, dims: ShapeLike, mode: Any = "raise", order: str = "C") -> Array:
    sizes = extents(dims)
    require(order in ("C", "F") and sizes and math.prod(sizes) < 2**63)
    modes = [mode] * len(sizes) if isinstance(mode, str) else mode
    total: Array = 0
    for given, extent, rule in list(zip(multi_index, sizes, modes, strict=True))[
        :: 1 if order == "C" else -1
    ]:
        coordinate = bounded(positions(given), extent, rule)
        require(rule != "raise" or ((coordinate >= 0) & (coordinate < extent)).all())
        total = total * extent + coordinate
    return total


def _range_of(key: slice, dtype: DTypeLike) -> Array:
    """A slice's values. An imaginary step is their number, and makes the stop one of them."""
    start, step = key.start or 0, 1 if key.step is None else key.step
    if isinstance(step, complex | numpy.complexfloating):
        return linspace(start, key.stop, int(abs(complex(step))))
    return arange(start, key.stop, step, dtype)


def _grid(sparse: bool, key: Any) -> Any:
    if isinstance(key, slice):
        return _range_of(key, None)
    bounds = [x for part in key for x in (part.start, part.stop, part.step) if x is not None]
    require(all(type(x) in (*NUMBERS, numpy.int64, numpy.float64) for x in bounds))
    dtype = int if all(isinstance(x, int | numpy.int64) for x in bounds) else float
    grids = _open([_range_of(part, dtype) for part in key])
    return grids if sparse else own(core.stack(_dense(grids)))


def _joined(as_columns: bool, key: Any) -> Array:
    items = [
        _range_of(item, None) if isinstance(item, slice) else item
        for item in (key if type(key) is tuple else (key,))
    ]
    require(not any(isinstance(item, str) for item in items), "a string gives directions")
    items = [item if type(item) in NUMBERS else operand(item) for item in items]
    dtype = numpy.result_type(*(getattr(item, "dtype", item) for item in items))
    arrays = [array(item, dtype, copy=None, ndmin=1) for item in items]
    if as_columns:
        arrays = [x[:, None] if x.ndim == 1 else x for x in arrays]
    return result(core.concat(arrays, -1 if as_columns else 0))


class _Brackets:
    """An object of NumPy's that takes its arguments between square brackets."""

    def __init__(self, name: str, implementation: Callable[[bool, Any], Any], variant: bool) -> None:
        original = getattr(numpy, name).__getitem__
        self._get = Function(
            original, functools.partial(implementation, variant), name=f"numpy.{name}", computes=False
        )

    def __getitem__(self, key: Any) -> Any:
        return self._get(key)


BRACKETS = {
    "mgrid": _Brackets("mgrid", _grid, False),
    "ogrid": _Brackets("ogrid", _grid, True),
    "r_": _Brackets("r_", _joined, False),
    "c_": _Brackets("c_", _joined, True),
}
