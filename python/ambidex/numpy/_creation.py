"""Making arrays: from other objects, from constants, and from ranges."""

import math
import operator
from typing import Any

import numpy

from ambidex import _core
from ambidex.numpy._function import define, native, require
from ambidex.numpy._ndarray import ndarray
from ambidex.numpy._operands import (
    NUMBERS,
    cast,
    checked_dtype,
    core,
    extents,
    holds_arrays,
    imported,
    in_order,
    operand,
    own,
    result,
    weak,
)
from ambidex.numpy._typing import Array, ArrayLike, DTypeLike, Implementation, ShapeLike


def _check_place(device: str | None = None, like: Any = None) -> None:
    require(device in (None, "cpu") and (like is None or isinstance(like, ndarray)))


def _has_order(x: Array, order: str | None) -> bool:
    return order in (None, "K", "A") or x.flags[order]


@native(computes=False)
def array(
    object: Any,
    dtype: DTypeLike = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    like: Any = None,
) -> Array:
    _check_place(like=like)
    require(copy is None or isinstance(copy, bool | numpy.bool))
    if isinstance(object, _core._Ndarray | _core.Array) or (holds_arrays(object) and copy is not False):
        x = operand(object)
        if copy or not _has_order(x, order) or (dtype is not None and x.dtype != dtype):
            require(copy is not False)
            x = in_order(cast(x, dtype), order, x)
    else:
        convert: Any = numpy.asanyarray if subok else numpy.asarray
        host = convert(object, dtype, order=order, copy=False if copy is False else None)
        require(type(host) is numpy.ndarray, "a subclass is kept")
        x = _core._share(host) if copy is False else imported(host)
        require(x is not None, "Ambidex has no such type")
    return x if x.ndim >= ndmin else x[(None,) * (ndmin - x.ndim)]


@native(computes=False)
def asarray(
    a: Any,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: str | None = None,
    copy: bool | None = None,
    like: Any = None,
) -> Array:
    if type(a) is ndarray and dtype is order is device is like is None and copy is None:
        return a
    _check_place(device)
    return array(a, dtype, copy=copy, order=order, like=like)


@native(computes=False)
def asanyarray(
    a: Any,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: str | None = None,
    copy: bool | None = None,
    like: Any = None,
) -> Array:
    _check_place(device)
    return array(a, dtype, copy=copy, order=order, subok=True, like=like)


@native(computes=False)
def ascontiguousarray(a: Any, dtype: DTypeLike = None, *, like: Any = None) -> Array:
    return array(a, dtype, copy=None, order="C", ndmin=1, like=like)


@native(computes=False)
def asfortranarray(a: Any, dtype: DTypeLike = None, *, like: Any = None) -> Array:
    return array(a, dtype, copy=None, order="F", ndmin=1, like=like)


@native(computes=False)
def asarray_chkfinite(a: Any, dtype: DTypeLike = None, order: str | None = None) -> Array:
    x = asarray(a, dtype, order)
    require(core.all(core.isfinite(x)))
    return x


@native(computes=False)
def copy(a: Any, order: str | None = "K", subok: bool = False) -> Array:
    return array(a, order=order, subok=subok)


@native("astype")
def converted(x: Any, dtype: DTypeLike, /, *, copy: bool = True, device: str | None = None) -> Array:
    _check_place(device)
    require(isinstance(x, ndarray))
    return array(operand(x), checked_dtype(dtype), copy=copy or None)


def _laid_out(x: Array, order: str | None) -> Array:
    require(order in ("C", "F", None))
    return in_order(x, "F") if order == "F" else own(x)


def _constant(value: int) -> Implementation:
    def make(
        shape: ShapeLike,
        dtype: DTypeLike = None,
        order: str = "C",
        *,
        device: str | None = None,
        like: Any = None,
    ) -> Array:
        _check_place(device, like)
        return _laid_out(core.full(extents(shape), value, checked_dtype(dtype)), order)

    return make


def _constant_like(value: int) -> Implementation:
    def make(
        a: ArrayLike,
        dtype: DTypeLike = None,
        order: str = "K",
        subok: bool = True,
        shape: ShapeLike = None,
        *,
        device: str | None = None,
    ) -> Array:
        return full_like(a, value, dtype, order, subok, shape, device=device)

    return make


def _filled(shape: tuple[int, ...], value: ArrayLike, dtype: DTypeLike) -> Array:
    if isinstance(value, (*NUMBERS, numpy.generic)):
        number = numpy.full((), value, dtype)
        return core.full(shape, number.item(), checked_dtype(number.dtype))
    return core.full(shape, cast(operand(value), dtype))


@native(computes=False)
def full(
    shape: ShapeLike,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: str = "C",
    *,
    device: str | None = None,
    like: Any = None,
) -> Array:
    _check_place(device, like)
    return _laid_out(_filled(extents(shape), fill_value, dtype), order)


@native(computes=False)
def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: str = "K",
    subok: bool = True,
    shape: ShapeLike = None,
    *,
    device: str | None = None,
) -> Array:
    _check_place(device)
    model = a if type(a) is numpy.ndarray else operand(a)
    x = _filled(
        model.shape if shape is None else extents(shape), fill_value, model.dtype if dtype is None else dtype
    )
    if x.ndim < 2 and order == "K":
        return own(x)
    return in_order(x, order, *([model] if shape is None or order == "A" else []))


for _name, _value in (("empty", 0), ("zeros", 0), ("ones", 1)):
    define(_name, _constant(_value), computes=False)
    define(f"{_name}_like", _constant_like(_value), computes=False)


@native(computes=False)
def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = float,
    order: str = "C",
    *,
    device: str | None = None,
    like: Any = None,
) -> Array:
    _check_place(device, like)
    columns = operator.index(N if M is None else M)
    return _laid_out(core.eye(operator.index(N), columns, operator.index(k), checked_dtype(dtype)), order)


@native(computes=False)
def identity(n: int, dtype: DTypeLike = None, *, like: Any = None) -> Array:
    return eye(n, dtype=dtype, like=like)


@native(computes=False)
def arange(
    start: Any = None,
    stop: Any = None,
    step: Any = None,
    dtype: DTypeLike = None,
    *,
    device: str | None = None,
    like: Any = None,
) -> Array:
    _check_place(device, like)
    if stop is None:
        start, stop = None, start
    start, stop, step = (
        x[()] if isinstance(x, ndarray) else x for x in (start or 0, stop, 1 if step is None else step)
    )
    require(all(isinstance(x, int | float | numpy.integer | numpy.floating) for x in (start, stop, step)))
    if dtype is None:
        dtype = numpy.result_type(numpy.intp, *map(numpy.asarray, (start, stop, step)))
    kind = checked_dtype(dtype)
    require(kind.kind != "b")
    quotient = (stop - start) / step
    count = max(math.ceil(quotient), int(stop != start and quotient == 0 and math.copysign(1, quotient) > 0))
    # NumPy takes its step from the first two elements, after it has rounded them to the type.
    ends = numpy.array([start, start + step][:count], kind)
    if count <= 2:
        return imported(ends)
    if kind == numpy.int64:
        first, second = ends.tolist()
        if first != second:
            return own(core.arange(first, first + count * (second - first), second - first))
    return own(core.astype(core.arange(count), kind)) * numpy.diff(ends)[0] + ends[0]


def _spaced(start: Any, stop: Any, num: int, endpoint: bool) -> tuple[Array, Any]:
    """The values along a first axis, with NumPy's roundings, and the step."""
    num = operator.index(num)
    require(num >= 0)
    ends = [x if type(x) in NUMBERS else result(operand(x)) for x in (start, stop)]
    dtype = checked_dtype(numpy.result_type(*(getattr(x, "dtype", x) for x in ends), 1.0))
    start, stop = (cast(x, dtype) if isinstance(x, ndarray) else dtype.type(x) for x in ends)
    delta = stop - start
    places = own(core.arange(num))[(..., *[None] * delta.ndim)]
    divisions = num - 1 if endpoint else num
    if divisions <= 0:
        return cast(places, dtype) * delta + start, numpy.nan
    step = delta / divisions
    counted = cast(places, dtype)
    values = (counted / divisions * delta if (step == 0).any() else counted * step) + start
    return (own(core.where(places == divisions, stop, values)) if endpoint else values), step


def _finished(values: Array, dtype: DTypeLike, axis: int) -> Array:
    return cast(values if axis == 0 else own(core.moveaxis(values, 0, axis)), dtype)


@native()
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: str | None = None,
) -> Any:
    _check_place(device)
    values, step = _spaced(start, stop, num, endpoint)
    is_whole = dtype is not None and checked_dtype(dtype).kind in "iu"
    values = _finished(own(core.floor(values)) if is_whole else values, dtype, axis)
    return (values, step) if retstep else values


@native()
def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike = None,
    axis: int = 0,
) -> Array:
    require(numpy.ndim(base) == 0)
    return _finished(own(core.pow(weak(base), _spaced(start, stop, num, endpoint)[0])), dtype, axis)


@native()
def geomspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: DTypeLike = None, axis: int = 0
) -> Array:
    require(all(type(x) in (int, float, numpy.float64, numpy.int64) for x in (start, stop)))
    require((start > 0 and stop > 0) or (start < 0 and stop < 0))
    values = math.copysign(1, start) * logspace(
        numpy.log10(abs(start)), numpy.log10(abs(stop)), num, endpoint
    )
    values[:1] = start
    if endpoint and num > 1:
        values[-1] = stop
    return _finished(values, dtype, axis)
