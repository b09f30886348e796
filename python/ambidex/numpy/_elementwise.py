"""The element-wise functions that are not ufuncs, and comparisons of whole arrays."""

import math
import operator
from typing import Any

import numpy

from ambidex.numpy._function import NoArrayWork, counterpart, define, native, require
from ambidex.numpy._operands import (
    ABSENT,
    NUMBERS,
    cast,
    core,
    deliver,
    in_order,
    operand,
    own,
    result,
    target,
    weak,
)
from ambidex.numpy._typing import Array, ArrayLike, Implementation


def _leave_numbers(*given: Any) -> None:
    if all(x is None or isinstance(x, (*NUMBERS, numpy.generic)) for x in given):
        raise NoArrayWork


@native()
def clip(
    a: ArrayLike,
    a_min: ArrayLike = ABSENT,
    a_max: ArrayLike = ABSENT,
    out: Any = None,
    *,
    min: ArrayLike = None,
    max: ArrayLike = None,
    **options: Any,
) -> Array:
    if a_min is not ABSENT or a_max is not ABSENT:
        require(min is max is None)
        min, max = a_min, a_max
    _leave_numbers(a, min, max, out)
    require(not (min is max is None and operand(a).dtype == bool))
    clipped = own(core.clip(operand(a), *(None if bound is None else weak(bound) for bound in (min, max))))
    if out is None and not options:
        return result(clipped)
    return counterpart(numpy.positive)._call(clipped, out=out, **options)


@native("round around")
def rounded(a: ArrayLike, decimals: int = 0, out: Any = None) -> Array:
    _leave_numbers(a, out)
    x, decimals = operand(a), operator.index(decimals)
    require(x.dtype != bool and abs(decimals) < 23)
    if decimals == 0 or (x.dtype.kind in "iu" and decimals > 0):
        return deliver(core.round(x), out)
    if x.dtype.kind == "c":
        return deliver(core.make_complex(rounded(x.real, decimals), rounded(x.imag, decimals)), out)
    scale = 10.0 ** abs(decimals)
    scaled = core.round(x * scale) / scale if decimals > 0 else core.round(x / scale) * scale
    return deliver(cast(scaled, x.dtype), out)


@native()
def fix(x: ArrayLike, out: Any = None) -> Array:
    return counterpart(numpy.trunc)._call(x, out=out)


@native()
def angle(z: ArrayLike, deg: bool = False) -> Array:
    _leave_numbers(z)
    x = operand(z)
    require(x.itemsize > 1)
    radians = result(core.angle(x))
    return radians * (180 / math.pi) if deg else radians


@native()
def sinc(x: ArrayLike) -> Array:
    _leave_numbers(x)
    return result(core.sinc(operand(x)))


@native()
def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Array:
    values = in_order(operand(x), "K", x) if copy else target(x)
    if values.dtype.kind in "fc":
        limit = numpy.finfo(values.dtype).max
        fillings = [
            limit.dtype.type(filling)
            for filling in (nan, limit if posinf is None else posinf, -limit if neginf is None else neginf)
        ]
        for part in (values.real, values.imag) if values.dtype.kind == "c" else (values,):
            special = core.where(
                core.isnan(part), fillings[0], core.where(part > 0, fillings[1], fillings[2])
            )
            part[...] = core.where(core.isfinite(part), part, special)
    return result(values)


def _infinity_test(infinity: float) -> Implementation:
    def test(x: ArrayLike, out: Any = None) -> Array:
        values = operand(x)
        require(values.dtype.kind != "c")
        return deliver(core.equal(values, infinity), out)

    return test


define("isposinf", _infinity_test(math.inf))
define("isneginf", _infinity_test(-math.inf))


@native()
def isreal(x: ArrayLike) -> Array:
    _leave_numbers(x)
    return operand(x).imag == 0


@native()
def iscomplex(x: ArrayLike) -> Array:
    return operand(x).imag != 0


@native()
def real_if_close(a: ArrayLike, tol: float = 100) -> Array:
    x = operand(a)
    if x.dtype.kind != "c":
        return x
    return x.real if (abs(x.imag) < (tol * numpy.finfo(x.dtype).eps if tol > 1 else tol)).all() else x


@native()
def isclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-5, atol: ArrayLike = 1e-8, equal_nan: bool = False
) -> Array:
    _leave_numbers(a, b, rtol, atol)
    x = weak(a)
    # A Python number adopts the precision of a floating array only.
    if type(b) in NUMBERS and type(x) not in NUMBERS and x.dtype.kind in "biu":
        x = cast(x, float)
    return result(core._isclose(x, weak(b), weak(rtol), weak(atol), bool(equal_nan)))


@native()
def allclose(
    a: ArrayLike, b: ArrayLike, rtol: ArrayLike = 1e-5, atol: ArrayLike = 1e-8, equal_nan: bool = False
) -> bool:
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


@native(computes=False)
def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    x, y = operand(a1), operand(a2)
    return bool(x.shape == y.shape and ((x == y) | ((x != x) & (y != y)) if equal_nan else x == y).all())


@native(computes=False)
def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    x, y = operand(a1), operand(a2)
    fit = all(m == n or 1 in (m, n) for m, n in zip(x.shape[::-1], y.shape[::-1], strict=False))
    return fit and bool((x == y).all())
