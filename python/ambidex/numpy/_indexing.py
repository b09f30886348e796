"""Picking elements, and writing them, by position and by condition."""

import functools
from typing import Any

import numpy

from ambidex.numpy._flat import flatiter
from ambidex.numpy._function import counterpart, native, require
from ambidex.numpy._operands import (
    ABSENT,
    NUMBERS,
    cast,
    core,
    deliver,
    flat,
    one_axis,
    operand,
    operands,
    own,
    positions,
    promoted_as,
    target,
    weak,
)
from ambidex.numpy._typing import Array, ArrayLike
from ambidex.numpy._views import rearranged


def bounded(indices: Array, extent: int, mode: str) -> Array:
    require(mode == "raise" or (mode in ("wrap", "clip") and extent > 0))
    return (
        indices
        if mode == "raise"
        else indices % extent
        if mode == "wrap"
        else own(core.clip(indices, 0, extent - 1))
    )


@native(computes=False)
def take(
    a: ArrayLike, indices: ArrayLike, axis: int | None = None, out: Any = None, mode: str = "raise"
) -> Array:
    x = operand(a)
    extent = x.size if axis is None else x.shape[axis]
    return deliver(core.take(x, bounded(positions(indices), extent, mode), axis), out)


@native(computes=False)
def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> Array:
    x = operand(arr)
    return own(core.take_along_axis(flat(x) if axis is None else x, operand(indices), axis or 0))


@native(computes=False)
def put_along_axis(arr: Any, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    x, picks = target(arr), operand(indices)
    require(axis is not None and picks.ndim == x.ndim and picks.dtype.kind in "iu")
    key = [own(core.arange(extent))[(..., *[None] * (x.ndim - i - 1))] for i, extent in enumerate(x.shape)]
    key[one_axis(x, axis or 0)] = picks
    x[tuple(key)] = values


@native(computes=False)
def put(a: Any, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    x = target(a)
    flatiter(x)[bounded(flat(positions(ind)), x.size, mode)] = v


def _mask_for(x: Array, mask: ArrayLike) -> Array:
    return own(core.reshape(cast(operand(mask), bool), x.shape))


def _assigned(values: ArrayLike, x: Array) -> Array:
    given = weak(values)
    require(not isinstance(values, type(x) | numpy.ndarray) or numpy.can_cast(given.dtype, x.dtype))
    return flat(cast(operand(numpy.array(given, x.dtype)) if type(given) in NUMBERS else given, x.dtype))


@native(computes=False)
def putmask(a: Any, /, mask: ArrayLike, values: ArrayLike) -> None:
    x = target(a)
    chosen, source = _mask_for(x, mask), _assigned(values, x)
    if source.size > 0:
        x[...] = core.where(chosen, core.reshape(source[own(core.arange(x.size)) % source.size], x.shape), x)


@native(computes=False)
def place(arr: Any, mask: ArrayLike, vals: ArrayLike) -> None:
    x = target(arr)
    source = _assigned(vals, x)
    require(source.size > 0)
    flatiter(x)[flat(_mask_for(x, mask))] = source


@native(computes=False)
def copyto(dst: Any, src: ArrayLike, casting: Any = "same_kind", where: ArrayLike = True) -> None:
    x, source = target(dst), weak(src)
    if type(source) in NUMBERS:
        number = numpy.empty((), x.dtype)
        numpy.copyto(number, source, casting)
        source = number[()]
    require(numpy.can_cast(source.dtype, x.dtype, casting))
    if where is not True:
        mask = operand(where)
        require(mask.dtype == bool)
        source = core.where(mask, cast(operand(source), x.dtype), x)
    x[...] = source


@native(computes=False)
def fill_diagonal(a: Any, val: ArrayLike, wrap: bool = False) -> None:
    x = target(a)
    require(x.ndim == 2 or (x.ndim > 2 and len(set(x.shape)) == 1))
    if wrap and x.shape[0] > x.shape[1]:
        flatiter(x)[:: x.shape[1] + 1] = val
        return
    corner = x[(slice(min(x.shape)),) * x.ndim]
    diagonal = rearranged(corner, functools.partial(numpy.einsum, "i" * x.ndim + "->i"))
    if numpy.ndim(val) == 0:
        diagonal[...] = val
    else:
        flatiter(diagonal)[:] = val


@native(computes=False)
def nonzero(a: ArrayLike) -> tuple[Array, ...]:
    return tuple(map(own, core.nonzero(operand(a))))


@native(computes=False)
def flatnonzero(a: ArrayLike) -> Array:
    return nonzero(flat(operand(a)))[0]


@native(computes=False)
def argwhere(a: ArrayLike) -> Array:
    x = operand(a)
    return own(core.stack(nonzero(x), 1)) if x.ndim > 0 else argwhere(x[None])[:, :0]


@native(computes=False)
def where(condition: ArrayLike, x: ArrayLike = ABSENT, y: ArrayLike = ABSENT, /) -> Any:
    if x is ABSENT:
        return nonzero(condition)
    return own(core.where(operand(condition), weak(x), weak(y)))


@native(computes=False)
def compress(condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: Any = None) -> Array:
    (chosen,) = nonzero(condition)
    return take(a, chosen, axis, out)


@native(computes=False)
def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    return take(arr, flatnonzero(condition))


def _in_common_type(choices: list[Any]) -> list[Array]:
    dtype = numpy.result_type(*map(promoted_as, choices))
    return [dtype.type(x) if type(x) in NUMBERS else cast(x, dtype) for x in choices]


@native(computes=False)
def select(condlist: Any, choicelist: Any, default: ArrayLike = 0) -> Array:
    conditions = operands(condlist)
    require(conditions and all(condition.dtype == bool for condition in conditions))
    *choices, chosen = _in_common_type([*map(weak, choicelist), weak(default)])
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        chosen = core.where(condition, choice, chosen)
    return own(chosen)


@native(computes=False)
def choose(a: ArrayLike, choices: Any, out: Any = None, mode: str = "raise") -> Array:
    options = _in_common_type([weak(choice) for choice in choices])
    picks = bounded(positions(a), len(options), mode)
    require(mode != "raise" or ((picks >= 0) & (picks < len(options))).all())
    return deliver(select([picks == i for i in range(len(options))], options, options[0]), out)


@native()
def piecewise(x: ArrayLike, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Array:
    x = operand(x)
    require(x.ndim > 0 and isinstance(condlist, list | tuple))
    conditions = [cast(condition, bool) for condition in operands(condlist)]
    require(conditions and all(condition.shape == x.shape for condition in conditions))
    require(len(funclist) - len(conditions) in (0, 1))
    if len(funclist) > len(conditions):
        conditions.append(~functools.reduce(counterpart(numpy.logical_or), conditions))
    values = own(core.zeros_like(x))
    for condition, piece in zip(conditions, funclist, strict=True):
        if not callable(piece):
            values[condition] = piece
        elif (inside := x[condition]).size > 0:
            values[condition] = piece(inside, *args, **kw)
    return values
