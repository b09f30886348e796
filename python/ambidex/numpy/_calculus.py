"""Differences, integrals, interpolation, polynomials and window functions."""

import math
import operator
from typing import Any

import numpy

from ambidex.numpy._function import define, native, require
from ambidex.numpy._operands import ABSENT, all_axes, cast, core, flat, operand, operands, own, result, weak
from ambidex.numpy._products import convolve
from ambidex.numpy._typing import Array, ArrayLike, Axis, Implementation


@native()
def diff(
    a: ArrayLike, n: int = 1, axis: int = -1, prepend: ArrayLike = ABSENT, append: ArrayLike = ABSENT
) -> Array:
    if n == 0:
        return a
    first, last = (None if end is ABSENT else operand(end) for end in (prepend, append))
    return own(core.diff(operand(a), axis=axis, n=n, prepend=first, append=last))


@native()
def ediff1d(ary: ArrayLike, to_end: ArrayLike = None, to_begin: ArrayLike = None) -> Array:
    x = flat(operand(ary))
    parts = [flat(operand(part)) for part in (to_begin, x[1:] - x[:-1], to_end) if part is not None]
    require(all(numpy.can_cast(part.dtype, x.dtype, "same_kind") for part in parts))
    return own(core.concat([cast(part, x.dtype) for part in parts]))


@native()
def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axis = None, edge_order: int = 1) -> Any:
    y = operand(f)
    require(y.dtype != bool)
    axes = all_axes(y, axis)
    is_shared = len(varargs) == 1 and numpy.ndim(varargs[0]) == 0
    spacings = varargs * len(axes) if is_shared else varargs or (1.0,) * len(axes)
    slopes = [
        own(core._gradient(y, weak(spacing), i, edge_order))
        for spacing, i in zip(spacings, axes, strict=True)
    ]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


@native()
def trapezoid(y: ArrayLike, x: ArrayLike = None, dx: ArrayLike = 1.0, axis: int = -1) -> Array:
    values, widths = operand(y), weak(dx)
    require(values.dtype != bool)
    if x is not None:
        places = operand(x)
        widths = own(core.diff(places, axis=-1 if places.ndim == 1 else axis))
        if places.ndim == 1:
            widths = widths[(..., *[None] * (values.ndim - all_axes(values, axis)[0] - 1))]
    return result(core._trapezoid(values, widths, axis))


@native()
def unwrap(
    p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi
) -> Array:
    phase = operand(p)
    require(isinstance(period, float) or phase.dtype.kind == "f")
    return own(core._unwrap(phase, float(period), float(period / 2 if discont is None else discont), axis))


@native()
def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: Any = None,
    right: Any = None,
    period: float | None = None,
) -> Array:
    at, points, values = operands((x, xp, fp))
    if period is not None:
        require(period != 0 and points.shape == values.shape and points.ndim == 1)
        period, left, right = abs(period), None, None
        at, points = cast(at, float) % period, cast(points, float) % period
        order = own(core.argsort(points))
        points, values = points[order], values[order]
        points = core.concat([points[-1:] - period, points, points[:1] + period])
        values = core.concat([values[-1:], values, values[:1]])
    return result(core.interp(at, points, values, left, right))


@native()
def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    return result(core._polyval(operand(p), operand(x)))


def _coefficients(given: ArrayLike) -> Array:
    p = operand(given)
    require(p.ndim <= 1)
    return flat(p)


def _termwise(combine: Implementation) -> Implementation:
    def combined(a1: ArrayLike, a2: ArrayLike) -> Array:
        both = [_coefficients(a1), _coefficients(a2)]
        return combine(*(own(core._pad(p, max(map(len, both)) - len(p), 0, 0, False)) for p in both))

    return combined


define("polyadd", _termwise(operator.add))
define("polysub", _termwise(operator.sub))


@native()
def polymul(a1: ArrayLike, a2: ArrayLike) -> Array:
    both = [_coefficients(a1), _coefficients(a2)]
    require(all(p[0] != 0 for p in both))
    return convolve(*both)


@native()
def polyder(p: ArrayLike, m: int = 1) -> Array:
    terms = _coefficients(p)
    require(m >= 0)
    for _ in range(m):
        terms = terms[:-1] * own(core.arange(len(terms) - 1, 0, -1))
    return terms


@native()
def polyint(p: ArrayLike, m: int = 1) -> Array:
    terms = _coefficients(p)
    require(m >= 0)
    for _ in range(m):
        terms = own(core.concat([terms / own(core.arange(len(terms), 0, -1)), core.zeros(1)]))
    return terms


def _window(shape: Implementation) -> Implementation:
    """`shape` is a function of the place in the window, from -1 to 1."""

    def window(M: int) -> Array:
        count = max(operator.index(M), 0)
        return own(core.ones(count) if count <= 1 else shape(core.arange(1 - count, count, 2) / (count - 1)))

    return window


def _cosine_sum(*weights: float) -> Implementation:
    return _window(lambda x: sum(weight * core.cos(k * math.pi * x) for k, weight in enumerate(weights)))


define("bartlett", _window(lambda x: 1 - abs(x)))
define("blackman", _cosine_sum(0.42, 0.5, 0.08))
define("hamming", _cosine_sum(0.54, 0.46))
define("hanning", _cosine_sum(0.5, 0.5))
