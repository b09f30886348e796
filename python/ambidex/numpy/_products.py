"""Sums of products."""

import functools
import operator
import string
from typing import Any

import numpy

from ambidex import signal
from ambidex.numpy._function import native, require
from ambidex.numpy._operands import (
    aliased,
    cast,
    core,
    deliver,
    extents,
    flat,
    in_order,
    operand,
    operands,
    own,
    result,
)
from ambidex.numpy._typing import Array, ArrayLike, DTypeLike
from ambidex.numpy._views import rearranged

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


@native()
def dot(a: ArrayLike, b: ArrayLike, out: Any = None) -> Array:
    x, y = operand(a), operand(b)
    if out is None and x.ndim > 0 and 0 < y.ndim <= 2:
        return x @ y
    if x.ndim == 0 or y.ndim == 0:
        return deliver(core.multiply(x, y), out)
    return deliver(core.tensordot(x, y, axes=([-1], [max(y.ndim - 2, 0)])), out)


@native()
def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    return result(core.vecdot(flat(operand(a)), flat(operand(b))))


@native()
def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    x, y = operand(a), operand(b)
    return dot(x, y) if x.ndim == 0 or y.ndim == 0 else result(core.tensordot(x, y, axes=([-1], [-1])))


@native()
def outer(a: ArrayLike, b: ArrayLike, out: Any = None) -> Array:
    return deliver(flat(operand(a))[:, None] * flat(operand(b)), out)


@native()
def tensordot(a: ArrayLike, b: ArrayLike, axes: Any = 2) -> Array:
    paired = tuple(map(extents, axes)) if numpy.iterable(axes) else operator.index(axes)
    return own(core.tensordot(operand(a), operand(b), axes=paired))


@native()
def kron(a: ArrayLike, b: ArrayLike) -> Array:
    return result(core._kron(operand(a), operand(b)))


@native()
def cross(
    a: ArrayLike, b: ArrayLike, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Array:
    if axis is not None:
        axisa = axisb = axisc = axis
    product = core._cross(core.moveaxis(operand(a), axisa, -1), core.moveaxis(operand(b), axisb, -1), -1)
    return own(core.moveaxis(product, -1, axisc))


def _written_out(interleaved: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
    """The subscripts and the operands, from operands that alternate with lists of numbers."""

    def term(labels: Any) -> str:
        require(all(label is Ellipsis or label >= 0 for label in labels))
        return "".join("..." if label is Ellipsis else _LETTERS[label] for label in labels)

    count = len(interleaved) // 2 * 2
    output = "".join(f"->{term(labels)}" for labels in interleaved[count:])
    return ",".join(map(term, interleaved[1::2])) + output, interleaved[:count:2]


def _sums_nothing(subscripts: str) -> bool:
    given, arrow, kept = subscripts.replace(" ", "").replace(".", "").partition("->")
    return set(given) == set(kept) if arrow else len(set(given)) == len(given)


@native()
def einsum(
    *arguments: Any,
    out: Any = None,
    optimize: Any = False,
    dtype: DTypeLike = None,
    order: str = "K",
    casting: Any = "safe",
) -> Array:
    subscripts, given = (
        (arguments[0], arguments[1:]) if isinstance(arguments[0], str) else _written_out(arguments)
    )
    if len(given) == 1 and out is dtype is None and order == "K" and _sums_nothing(subscripts):
        x = aliased(given[0])
        return rearranged(x, functools.partial(numpy.einsum, subscripts)) if x.ndim > 0 else x[()]
    arrays = operands(given)
    if dtype is None and out is not None:
        dtype = numpy.result_type(out.dtype, *(x.dtype for x in arrays))
    require(dtype is None or all(numpy.can_cast(x.dtype, dtype, casting) for x in arrays))
    total = core._einsum(subscripts, [cast(x, dtype) for x in arrays])
    return deliver(total if order == "K" else in_order(total, order, *arrays), out)


def _vectors(a: ArrayLike, v: ArrayLike) -> list[Array]:
    vectors = [x[None] if x.ndim == 0 else x for x in operands((a, v))]
    require(all(x.ndim == 1 and x.size > 0 for x in vectors))
    return [cast(x, numpy.result_type(vectors[0].dtype, vectors[1].dtype)) for x in vectors]


def _convolved(x: Array, y: Array, mode: str, late: bool = False) -> Array:
    """Where "same" cannot be centred, it starts one element later if `late`."""
    shorter, longer = sorted((x, y), key=len)
    if x.dtype.kind in "fc":
        whole = own(signal.convolve(longer, shorter, "valid" if mode == "valid" else "full"))
    else:
        margin = 0 if mode == "valid" else len(shorter) - 1
        padded = own(core._pad(longer, margin, margin, 0, False))
        windows = rearranged(
            padded, lambda outline: numpy.lib.stride_tricks.sliding_window_view(outline, len(shorter))
        )
        whole = windows @ shorter[::-1]
    first = {"full": 0, "valid": 0, "same": (len(shorter) - (not late)) // 2}[mode]
    return whole[first : first + len(longer)] if mode == "same" else whole


@native()
def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> Array:
    x, y = _vectors(a, v)
    return _convolved(x, y, mode)


@native()
def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> Array:
    x, y = _vectors(a, v)
    return _convolved(x, own(core.conj(y))[::-1], mode, len(y) > len(x))
