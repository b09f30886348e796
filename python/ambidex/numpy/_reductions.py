"""Sums, extremes, running totals, means and spreads."""

from typing import Any

import numpy

from ambidex.numpy._function import counterpart, define, native, require
from ambidex.numpy._operands import (
    ABSENT,
    all_axes,
    cast,
    core,
    deliver,
    flat,
    floating,
    operand,
    own,
    result,
)
from ambidex.numpy._typing import Array, ArrayLike, Axis, DTypeLike, Implementation
from ambidex.numpy._views import rearranged


def _without_nan(a: ArrayLike, filling: int) -> Array:
    x = operand(a)
    return own(core.where(core.isnan(x), filling, x)) if x.dtype.kind in "fc" else x


def _total(quick: Implementation, ufunc: Any, filling: int | None = None) -> Implementation:
    def total(
        a: ArrayLike,
        axis: Axis = None,
        dtype: DTypeLike = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = ABSENT,
        where: ArrayLike = True,
    ) -> Array:
        x = operand(a) if filling is None else _without_nan(a, filling)
        if dtype is out is None and initial is ABSENT and where is True and x.ndim > 0:
            return result(quick(x, axis, keepdims=keepdims))
        return counterpart(ufunc)._reduce(x, axis, dtype, out, keepdims, initial, where)

    return total


def _extreme(quick: Implementation, ufunc: Any) -> Implementation:
    general = _total(quick, ufunc)

    def extreme(
        a: ArrayLike,
        axis: Axis = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = ABSENT,
        where: ArrayLike = True,
    ) -> Array:
        return general(a, axis, None, out, keepdims, initial, where)

    return extreme


def _verdict(quick: Implementation, ufunc: Any) -> Implementation:
    general = _total(quick, ufunc)

    def verdict(
        a: ArrayLike, axis: Axis = None, out: Any = None, keepdims: bool = False, *, where: ArrayLike = True
    ) -> Array:
        return general(a, axis, None, out, keepdims, ABSENT, where)

    return verdict


def _position(find: Implementation) -> Implementation:
    def position(a: ArrayLike, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> Array:
        return deliver(find(operand(a), axis, keepdims=keepdims), out)

    return position


def _running(ufunc: Any, filling: int | None = None) -> Implementation:
    def running(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Any = None) -> Array:
        x = operand(a) if filling is None else _without_nan(a, filling)
        return counterpart(ufunc)._accumulate(
            flat(x) if axis is None or x.ndim == 0 else x, axis or 0, dtype, out
        )

    return running


def _cumulative(scan: Implementation) -> Implementation:
    def cumulative(
        x: ArrayLike,
        /,
        *,
        axis: int | None = None,
        dtype: DTypeLike = None,
        out: Any = None,
        include_initial: bool = False,
    ) -> Array:
        return deliver(
            scan(cast(operand(x), dtype), axis=axis, dtype=dtype, include_initial=include_initial), out
        )

    return cumulative


summed = _total(core.sum, numpy.add)
define("sum", summed)
define("prod", _total(core.prod, numpy.multiply))
define("nansum", _total(core.sum, numpy.add, 0))
define("nanprod", _total(core.prod, numpy.multiply, 1))
define("min amin", _extreme(core.min, numpy.minimum))
define("max amax", _extreme(core.max, numpy.maximum))
define("nanmin", _extreme(core.nanmin, numpy.fmin))
define("nanmax", _extreme(core.nanmax, numpy.fmax))
define("all", _verdict(core.all, numpy.logical_and))
define("any", _verdict(core.any, numpy.logical_or))
define("cumsum", _running(numpy.add))
define("cumprod", _running(numpy.multiply))
define("nancumsum", _running(numpy.add, 0))
define("nancumprod", _running(numpy.multiply, 1))
define("cumulative_sum", _cumulative(core.cumulative_sum))
define("cumulative_prod", _cumulative(core.cumulative_prod))
for _name in ("argmin", "argmax", "nanargmin", "nanargmax"):
    define(_name, _position(getattr(core, _name)))


@native()
def count_nonzero(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Array:
    return result(core.count_nonzero(operand(a), axis, keepdims=keepdims))


@native()
def ptp(a: ArrayLike, axis: Axis = None, out: Any = None, keepdims: bool = False) -> Array:
    x = operand(a)
    return deliver(
        core.subtract(core.max(x, axis, keepdims=keepdims), core.min(x, axis, keepdims=keepdims)), out
    )


@native()
def trace(
    a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike = None, out: Any = None
) -> Array:
    return summed(
        rearranged(operand(a), lambda outline: outline.diagonal(offset, axis1, axis2)), -1, dtype, out
    )


def _sample(a: ArrayLike, dtype: DTypeLike) -> Array:
    x = operand(a)
    require(dtype is None or numpy.dtype(dtype).kind == ("c" if x.dtype.kind == "c" else "f"))
    return cast(x, dtype)


def _selected(x: Array, where: ArrayLike, skips_nan: bool) -> Array:
    """`x` with NaN for the elements that `where` leaves out. Its own NaN must not go with them."""
    mask = core.broadcast_to(operand(where), x.shape)
    require(mask.dtype == bool and (skips_nan or not core.any(core.logical_and(core.isnan(x), mask))))
    return core.where(mask, floating(x), numpy.nan)


def _mean(skips_nan: bool) -> Implementation:
    plain = core.nanmean if skips_nan else core.mean

    def mean(
        a: ArrayLike,
        axis: Axis = None,
        dtype: DTypeLike = None,
        out: Any = None,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
    ) -> Array:
        x = operand(a) if dtype is None else _sample(a, dtype)
        if where is True:
            return deliver(plain(x, axis, keepdims=keepdims), out)
        return deliver(core.nanmean(_selected(x, where, skips_nan), axis, keepdims=keepdims), out)

    return mean


def _spread(name: str, skips_nan: bool) -> Implementation:
    def spread(
        a: ArrayLike,
        axis: Axis = None,
        dtype: DTypeLike = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
        mean: ArrayLike = None,
        correction: float | None = None,
    ) -> Array:
        require((correction is None or ddof == 0) and mean is None)
        x = _sample(a, dtype)
        require(dtype is None or x.dtype.kind != "c")
        function = getattr(core, f"nan{name}" if skips_nan or where is not True else name)
        x = x if where is True else _selected(x, where, skips_nan)
        return deliver(
            function(
                x, axis, keepdims=keepdims, correction=float(ddof if correction is None else correction)
            ),
            out,
        )

    return spread


for _prefix in ("", "nan"):
    define(f"{_prefix}mean", _mean(bool(_prefix)))
    define(f"{_prefix}var", _spread("var", bool(_prefix)))
    define(f"{_prefix}std", _spread("std", bool(_prefix)))


@native()
def average(
    a: ArrayLike,
    axis: Axis = None,
    weights: ArrayLike = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    x = operand(a)
    if weights is None:
        mean = result(core.mean(x, axis, keepdims=keepdims))
        return (mean, result(core.full(mean.shape, x.size / mean.size, mean.dtype))) if returned else mean
    given, axes = operand(weights), all_axes(x, axis)
    if given.shape != x.shape:
        require(axis is not None and given.shape == tuple(x.shape[i] for i in axes))
        in_place = core.permute_dims(given, sorted(range(given.ndim), key=axes.__getitem__))
        given = own(core.reshape(in_place, [extent if i in axes else 1 for i, extent in enumerate(x.shape)]))
    given = cast(given, numpy.result_type(floating(x).dtype, given.dtype))
    total = own(core.sum(given, axis, keepdims=keepdims))
    require(total.all())
    mean = own(core.sum(x * given, axis, keepdims=keepdims)) / total
    return (mean, result(core.full(mean.shape, total))) if returned else mean
