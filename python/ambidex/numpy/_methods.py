"""The methods of `ndarray`. Most are functions of the namespace under another signature."""

import builtins
from typing import Any

import numpy

from ambidex import _core
from ambidex.numpy import _families, _host  # noqa: F401
from ambidex.numpy._creation import array
from ambidex.numpy._flat import flatiter
from ambidex.numpy._function import Function, counterparts, require
from ambidex.numpy._ndarray import ndarray
from ambidex.numpy._operands import checked_dtype, core, extents, flat, in_order, own
from ambidex.numpy._sorting import partition, sort
from ambidex.numpy._typing import Array, ArrayLike, DTypeLike, Implementation
from ambidex.numpy._views import in_reading_order, rearranged, reshape

_SAME_AS_FUNCTION = """all any argmax argmin argpartition argsort choose cumprod cumsum diagonal dot max mean
    min nonzero prod put ravel repeat round searchsorted squeeze std sum swapaxes take trace var"""
_WITHOUT_ARITHMETIC = "byteswap dump dumps getfield setfield tobytes tofile"


def _add(name: str, implementation: Implementation | None, *, computes: bool = False) -> None:
    original = getattr(numpy.ndarray, name)
    setattr(ndarray, name, Function(original, implementation, name=f"ndarray.{name}", computes=computes))


def _method(implementation: Implementation) -> Implementation:
    _add(implementation.__name__.lstrip("_"), implementation)
    return implementation


def _native_of(name: str) -> Any:
    return counterparts[getattr(numpy, name)].native


for _name in _SAME_AS_FUNCTION.split():
    _add(_name, _native_of(_name), computes=counterparts[getattr(numpy, _name)].computes)


def _on_host(name: str) -> Implementation:
    return lambda *arguments, **options: _host.run(getattr(numpy.ndarray, name), arguments, options)


for _name in _WITHOUT_ARITHMETIC.split():
    setattr(ndarray, _name, _on_host(_name))


@_method
def _astype(
    self: Array,
    dtype: DTypeLike,
    order: str = "K",
    casting: Any = "unsafe",
    subok: bool = True,
    copy: bool = True,
) -> Array:
    require(casting == "unsafe" or numpy.can_cast(self.dtype, dtype, casting))
    if order == "K" and self.dtype != dtype:
        return _core._cast(self, checked_dtype(dtype))
    return array(self, checked_dtype(dtype), copy=bool(copy) or None, order=order)


@_method
def _clip(
    self: Array, min: ArrayLike = None, max: ArrayLike = None, out: Any = None, **options: Any
) -> Array:
    return _native_of("clip")(self, min, max, out, **options)


@_method
def _compress(self: Array, condition: ArrayLike, axis: int | None = None, out: Any = None) -> Array:
    return _native_of("compress")(condition, self, axis, out)


@_method
def _conjugate(self: Array) -> Array:
    return _native_of("conjugate")(self) if self.dtype.kind == "c" else self


_add("conj", _conjugate)


@_method
def _copy(self: Array, order: str = "C") -> Array:
    return in_order(self, order or "C", self)


@_method
def _fill(self: Array, value: Any) -> None:
    require(numpy.ndim(value) == 0)
    self[...] = value


@_method
def _flatten(self: Array, order: str = "C") -> Array:
    return _core._copy_like(flat(in_reading_order(self, order)), ())


@_method
def _partition(
    self: Array, kth: ArrayLike, axis: int = -1, kind: str = "introselect", order: None = None
) -> None:
    require(axis is not None)
    self[...] = partition(self, kth, axis, kind, order)


@_method
def _reshape(self: Array, shape: Any, /, *more: int, order: str = "C", copy: bool | None = None) -> Array:
    return reshape(self, (shape, *more) if more else shape, order, copy=copy)


@_method
def _sort(
    self: Array, axis: int = -1, kind: str | None = None, order: None = None, *, stable: bool | None = None
) -> None:
    require(axis is not None)
    self[...] = sort(self, axis, kind, order, stable=stable)


@_method
def _transpose(self: Array, *axes: Any) -> Array:
    return rearranged(self, lambda outline: outline.transpose(*axes))


@_method
def _view(self: Array, dtype: Any = None, type: Any = None) -> Array:
    if isinstance(dtype, builtins.type) and issubclass(dtype, ndarray):
        dtype, type = None, dtype
    require(type in (None, ndarray, numpy.ndarray) and (dtype is None or self.dtype == dtype))
    return _core._lend(self) if type is numpy.ndarray else _core._view(self)


def _resize(self: Array, *new_shape: Any, refcheck: bool = True) -> None:
    """Changes the shape in place, dropping elements at the end or adding zeros."""
    if new_shape in ((), (None,)):
        return
    if not self.flags.forc:
        raise ValueError("resize only works on single-segment arrays")
    shape = extents(new_shape[0] if len(new_shape) == 1 else new_shape)
    size, order = core.zeros(shape, bool).size, "F" if self.flags.fnc else "C"
    if size == self.size and order == "C":
        self.shape = shape
        return
    kept = self.ravel(order)[:size]
    _core._become(self, own(core._pad(kept, 0, size - len(kept), 0, False)).reshape(shape, order=order))


def _setflags(self: Array, write: Any = None, align: Any = None, uic: Any = None) -> None:
    numpy.empty(0).setflags(align=align, uic=uic)
    if write is not None:
        self.flags.writeable = write


def _set_flat(self: Array, value: ArrayLike) -> None:
    flatiter(self)[:] = value


for _name, _member in {
    "resize": _resize,
    "setflags": _setflags,
    "flat": property(flatiter, _set_flat),
}.items():
    setattr(ndarray, _name, _member)
