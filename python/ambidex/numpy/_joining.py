"""Arrays made of copies of others: joined, repeated, padded, or with slices added or taken out."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy

from ambidex.numpy._function import define, native, require
from ambidex.numpy._ndarray import ndarray
from ambidex.numpy._operands import (
    along,
    cast,
    core,
    deliver,
    extents,
    flat,
    in_order,
    one_axis,
    operand,
    operands,
    own,
    positions,
)
from ambidex.numpy._typing import Array, ArrayLike, Axis, DTypeLike, Implementation, ShapeLike
from ambidex.numpy._views import atleast_1d, atleast_2d, atleast_3d

_PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def _in_one_type(arrays: Sequence[Array], out: Any, dtype: DTypeLike, casting: Any) -> Sequence[Array]:
    require(out is None or dtype is None)
    if out is None and dtype is None and casting == "same_kind":
        return arrays
    dtype = (
        out.dtype
        if out is not None
        else numpy.result_type(*(x.dtype for x in arrays))
        if dtype is None
        else dtype
    )
    require(all(numpy.can_cast(x.dtype, dtype, casting) for x in arrays))
    return [cast(x, dtype) for x in arrays]


@native(computes=False)
def concatenate(
    arrays: Any,
    /,
    axis: int | None = 0,
    out: Any = None,
    *,
    dtype: DTypeLike = None,
    casting: str = "same_kind",
) -> Array:
    require(axis is not None or not any(type(x) in (int, float, complex) for x in arrays))
    return deliver(core.concat(_in_one_type(operands(arrays), out, dtype, casting), axis), out)


@native(computes=False)
def stack(
    arrays: Any, axis: int = 0, out: Any = None, *, dtype: DTypeLike = None, casting: str = "same_kind"
) -> Array:
    return deliver(core.stack(_in_one_type(operands(arrays), out, dtype, casting), axis), out)


def _stacker(widen: Implementation, axis: int) -> Implementation:
    def join(tup: Any, *, dtype: DTypeLike = None, casting: str = "same_kind") -> Array:
        arrays = [widen(x) for x in operands(tup)]
        return concatenate(arrays, min(axis, arrays[0].ndim - 1), dtype=dtype, casting=casting)

    return join


define("hstack", _stacker(atleast_1d, 1), computes=False)
define("vstack", _stacker(atleast_2d, 0), computes=False)
define("dstack", _stacker(atleast_3d, 2), computes=False)


@native(computes=False)
def column_stack(tup: Any) -> Array:
    return concatenate([x if x.ndim >= 2 else atleast_2d(x).T for x in operands(tup)], 1)


@native(computes=False)
def block(arrays: Any) -> Array:
    def depth_of(nested: Any) -> int:
        require(type(nested) is not tuple)
        if type(nested) is not list:
            return 0
        (depth,) = set(map(depth_of, nested))
        return depth + 1

    def rank_of(nested: Any) -> int:
        return max(map(rank_of, nested)) if type(nested) is list else numpy.ndim(nested)

    def assemble(nested: Any, depth: int) -> Array:
        if depth > 0:
            return concatenate([assemble(item, depth - 1) for item in nested], -depth)
        x = operand(nested)
        return x[(*[None] * (rank - x.ndim), ...)]

    levels = depth_of(arrays)
    rank = max(levels, rank_of(arrays))
    return assemble(arrays, levels) if levels > 0 else in_order(operand(arrays), "C")


@native(computes=False)
def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    return own(core.concat(operands((arr, values)), axis))


def _with_axis(arr: ArrayLike, axis: int | None) -> tuple[Array, int]:
    x = operand(arr)
    return (flat(x), 0) if axis is None else (x, one_axis(x, axis))


@native(computes=False)
def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    x, axis = _with_axis(arr, axis)
    if not isinstance(obj, slice):
        require(not isinstance(obj, bool | numpy.bool))
        given = operand(obj)
        obj = given if given.dtype == bool else positions(obj)
    kept = own(core.ones(x.shape[axis], bool))
    require(isinstance(obj, slice) or obj.dtype != bool or obj.shape == kept.shape)
    kept[obj] = False
    return x[along(x, axis, kept)]


@native(computes=False)
def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    x, axis = _with_axis(arr, axis)
    length = x.shape[axis]
    require(isinstance(obj, slice) or operand(obj).dtype != bool)
    places = positions(range(*obj.indices(length)) if isinstance(obj, slice) else obj)
    require(places.ndim <= 1 and ((places >= -length) & (places <= length)).all())
    added = cast(values, x.dtype) if type(values) is ndarray else operand(numpy.asarray(values, x.dtype))
    if places.size == 1:
        added = added[(*[None] * (x.ndim - added.ndim), ...)]
        added = own(core.moveaxis(added, 0, axis)) if places.ndim == 0 else added
        places = own(core.broadcast_to(flat(places), added.shape[axis]))
    # Each new slice moves those after it on by one.
    places = own(core.where(places < 0, places + length, places))
    places = places + core.argsort(core.argsort(places))
    whole = own(core.zeros((*x.shape[:axis], length + places.size, *x.shape[axis + 1 :]), x.dtype))
    is_old = own(core.ones(whole.shape[axis], bool))
    is_old[places] = False
    whole[along(x, axis, places)] = added
    whole[along(x, axis, is_old)] = x
    return whole


@native(computes=False)
def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Array:
    return own(core.repeat(operand(a), repeats if type(repeats) is int else positions(repeats), axis))


@native(computes=False)
def tile(A: ArrayLike, reps: ShapeLike) -> Array:
    return own(core.tile(operand(A), extents(reps)))


@native(computes=False)
def resize(a: ArrayLike, new_shape: ShapeLike) -> Array:
    x, blank = flat(operand(a)), core.zeros(extents(new_shape), bool)
    if x.size == 0:
        return own(core.zeros(blank.shape, x.dtype))
    return own(core.reshape(core.tile(x, -(-blank.size // x.size))[: blank.size], blank.shape, copy=True))


@native(computes=False)
def roll(a: ArrayLike, shift: ShapeLike, axis: Axis = None) -> Array:
    shifts = extents(shift)
    if axis is not None and len(shifts) > 1 and numpy.size(axis) == 1:
        shifts = (sum(shifts),)
    return own(core.roll(operand(a), shifts, axis))


def _pairs(given: Any, rank: int) -> list[list[Any]]:
    """A value for each end of each axis."""
    pairs: list[list[Any]] = numpy.broadcast_to(given, (rank, 2)).tolist()
    return pairs


@native(computes=False)
def pad(array: ArrayLike, pad_width: Any, mode: str = "constant", **kwargs: Any) -> Array:
    x = operand(array)
    require(x.ndim > 0 and (mode in _PAD_MODES or mode == "empty"), f"the mode is {mode!r}")
    widths = [[operator.index(width) for width in pair] for pair in _pairs(pad_width, x.ndim)]
    require(numpy.asarray(pad_width).dtype.kind == "i")
    given = kwargs.pop("constant_values", 0) if mode == "constant" else 0
    if mode in ("reflect", "symmetric"):
        require(kwargs.pop("reflect_type", "even") == "even")
    require(not kwargs)
    if numpy.ndim(given) == 0:
        value = numpy.array(given.item() if isinstance(given, ndarray) else given, x.dtype).item()
        number = _PAD_MODES.index("constant" if mode == "empty" else mode)
        return own(core._pad(x, *zip(*widths, strict=True), number, value))
    padded = own(core._pad(x, *zip(*widths, strict=True), 0, False))
    for axis, (first, last) in enumerate(_pairs(given, x.ndim)):
        padded[along(x, axis, slice(widths[axis][0]))] = first
        padded[along(x, axis, slice(widths[axis][0] + x.shape[axis], None))] = last
    return padded
