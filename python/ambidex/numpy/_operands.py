"""Arguments as our arrays, and results as NumPy would give them."""

import operator
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ambidex import _core
from ambidex._numbers import Number
from ambidex.numpy._function import NoArrayWork, require
from ambidex.numpy._ndarray import ndarray
from ambidex.numpy._typing import Array, ArrayLike, Axis, DTypeLike, ShapeLike

core: Any = _core
"""The compiled functions. They take an `ndarray` too, which their signatures do not say."""

own = _core._own
result = _core._result

DTYPES = frozenset(_core._dtypes())
NUMBERS = (bool, int, float, complex)
ABSENT: Any = numpy._NoValue
_SEQUENCES = (list, tuple)
_PLAIN = (*_SEQUENCES, *NUMBERS, range, numpy.generic)


def checked_dtype(given: DTypeLike) -> numpy.dtype[Any]:
    dtype: numpy.dtype[Any] = numpy.dtype(given)
    require(dtype in DTYPES and dtype.metadata is None and dtype.names is None, "Ambidex has no such type")
    return dtype


def imported(host: numpy.ndarray[Any, Any]) -> Array:
    array = _core._import(host)
    if array is None:
        checked_dtype(host.dtype)
        return _core._import(host.copy())
    return array


def holds_arrays(nested: Any) -> bool:
    """Whether a list is worth stacking, because it or its first descendants hold our arrays."""
    while type(nested) in _SEQUENCES and nested:
        if type(nested[0]) is ndarray or type(nested[-1]) is ndarray:
            return True
        if _core._is_recording() and any(type(x) in (ndarray, Number) for x in nested):
            return True
        nested = nested[0]
    return False


def operand(x: ArrayLike) -> Array:
    """`x` as an ndarray. Subclasses and other libraries' arrays have their own ways, and are refused."""
    kind = type(x)
    if kind is ndarray:
        return x
    if kind is numpy.ndarray:
        return imported(x)
    if kind is _core.Array:
        return _core._view(x)
    if kind is Number:
        return own(x._as_array())
    if holds_arrays(x):
        return own(core.stack([operand(item) for item in x]))
    if not isinstance(x, _PLAIN):
        raise NotImplementedError(f"an argument is of class {kind.__name__}")
    return imported(numpy.asarray(x))


def weak(x: ArrayLike) -> Any:
    """`operand`, except that a Python number stays one, and so adopts the precision of the others."""
    return x if type(x) in NUMBERS else operand(x)


def promoted_as(x: Any) -> Any:
    """What NumPy's rules for promotion should see of a result of `weak`."""
    if type(x) is ndarray and x.ndim == 0 and _core._is_weak(x):
        return x.dtype.type(0).item()
    return getattr(x, "dtype", x)


def operands(arrays: Any) -> list[Array]:
    require(hasattr(arrays, "__getitem__") and not isinstance(arrays, dict))
    return [operand(x) for x in arrays]


def aliased(x: ArrayLike) -> Array:
    """`operand`, for an argument that is written or viewed. NumPy keeps its own arrays for that."""
    if isinstance(x, numpy.ndarray):
        raise NoArrayWork
    return operand(x)


def target(x: ArrayLike) -> Array:
    """The array that a function changes in place."""
    require(isinstance(x, ndarray | _core.Array))
    return aliased(x)


def cast(x: Array, dtype: DTypeLike) -> Array:
    """`x` in that type. NumPy is left to warn of dropping an imaginary part."""
    return x if dtype is None or x.dtype == dtype else _core._cast(x, checked_dtype(dtype))


def floating(x: Array) -> Array:
    return x if x.dtype.kind in "fc" else _core._cast(x, numpy.float64)


def positions(x: ArrayLike) -> Array:
    """An argument that holds indices."""
    array = operand(x)
    require(array.dtype.kind in "biu" or (array.size == 0 and type(x) in _SEQUENCES))
    return cast(array, numpy.intp)


def flat(x: Array) -> Array:
    return own(x if x.ndim == 1 else core.reshape(x, -1))


def extents(shape: ShapeLike) -> tuple[int, ...]:
    is_one = not isinstance(shape, _SEQUENCES) and (
        not hasattr(shape, "__iter__") or getattr(shape, "ndim", 1) == 0
    )
    return (operator.index(shape),) if is_one else tuple(map(operator.index, shape))


def one_axis(x: Array, axis: int) -> int:
    return normalize_axis_index(axis, x.ndim)


def all_axes(x: Array, axis: Axis) -> tuple[int, ...]:
    return tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)


def along(x: Array, axis: int, key: Any) -> tuple[Any, ...]:
    """The key that applies `key` to one axis of `x`."""
    return (slice(None),) * one_axis(x, axis) + (key,)


def write(out: Any, value: Array) -> Any:
    if type(out) is numpy.ndarray:
        out[...] = _core._snapshot(value)
    else:
        require(type(out) is ndarray)
        out[...] = value
    return out


def deliver(value: Array, out: Any) -> Array:
    """The result of a function that has an `out` argument."""
    if out is None:
        return result(value)
    require(out.shape == value.shape and out.dtype == value.dtype, "out has another shape or type")
    return write(out, value)


def in_order(x: Array, order: str | None, *models: Any) -> Array:
    """A copy of `x` in one of NumPy's memory orders. "K" and "A" follow the models."""
    if order == "A":
        order = "F" if all(model.flags.fnc for model in models if isinstance(model, ndarray)) else "C"
    if order == "F":
        models = (numpy.empty((2,) * x.ndim, dtype=bool, order="F"),) if x.ndim < 20 else ()
        require(models)
    else:
        require(order in ("C", "K", None))
    return _core._copy_like(x, () if order == "C" else models)
