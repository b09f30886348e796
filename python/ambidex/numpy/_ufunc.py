"""A ufunc: its call with `out=` and `where=`, and its methods."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy

from ambidex import _core, _numbers
from ambidex.numpy._flat import flatiter
from ambidex.numpy._function import Function, NoArrayWork, require
from ambidex.numpy._ndarray import StandIn, ndarray
from ambidex.numpy._operands import (
    ABSENT,
    NUMBERS,
    all_axes,
    cast,
    checked_dtype,
    core,
    deliver,
    in_order,
    one_axis,
    operand,
    own,
    promoted_as,
    result,
    target,
    weak,
    write,
)
from ambidex.numpy._typing import Array, ArrayLike, Axis, DTypeLike, Implementation

_REDUCTIONS: dict[str, Implementation] = {
    "add": lambda x, axes: core.sum(x, axes, keepdims=True, dtype=x.dtype),
    "multiply": lambda x, axes: core.prod(x, axes, keepdims=True, dtype=x.dtype),
    "minimum": functools.partial(core.min, keepdims=True),
    "maximum": functools.partial(core.max, keepdims=True),
    "fmin": functools.partial(core.nanmin, keepdims=True),
    "fmax": functools.partial(core.nanmax, keepdims=True),
    "logical_and": functools.partial(core.all, keepdims=True),
    "logical_or": functools.partial(core.any, keepdims=True),
}
_SCANS = {"add": core.cumulative_sum, "multiply": core.cumulative_prod}
_ASSOCIATIVE = {
    *_REDUCTIONS,
    *("bitwise_and", "bitwise_or", "bitwise_xor", "logical_xor", "gcd", "hypot", "logaddexp", "logaddexp2"),
}
_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")

# Any other reduction is a chain of steps. Beyond this many for each element of a step, NumPy is quicker.
_MOST_SERIAL_STEPS = 256


@functools.lru_cache(maxsize=4096)
def _loop(original: Any, given: tuple[Any, ...], dtype: Any, casting: str) -> tuple[numpy.dtype[Any], ...]:
    """The types of the inputs and outputs in which NumPy would compute."""
    chosen = {} if dtype is None else {"signature": (None,) * original.nin + (dtype,) * original.nout}
    return tuple(map(checked_dtype, original.resolve_dtypes(given, casting=casting, **chosen)))


@functools.lru_cache(maxsize=1024)
def _reduction_type(original: Any, given: Any, dtype: Any) -> numpy.dtype[Any]:
    loop = original.resolve_dtypes(
        (None, given, None), signature=(dtype, None, None), casting="unsafe", reduction=True
    )
    require(loop[0] == loop[1] or original is numpy.ldexp)
    return checked_dtype(loop[0])


def _type_for_promotion(x: Any) -> Any:
    seen = promoted_as(x)
    return numpy.dtype(bool) if type(seen) is bool else type(seen) if type(seen) in NUMBERS else seen


def _mask(where: ArrayLike) -> Array:
    mask = operand(where)
    require(mask.dtype == bool or not isinstance(where, ndarray))
    return cast(mask, bool)


def _single(out: Any) -> Any:
    if type(out) is tuple:
        (out,) = out
    return out


class ufunc(Function, metaclass=StandIn):
    """One of NumPy's element-wise functions. NumPy's own count as instances too."""

    __module__ = "ambidex.numpy"
    _original = numpy.ufunc

    def __init__(
        self, original: Any, formula: Implementation, core_name: str | None, core_types: int
    ) -> None:
        """`formula` takes operands of the types that NumPy computes in."""
        super().__init__(original, self._call, core=core_name, core_types=core_types)
        self.nin, self.nout = original.nin, original.nout
        self._formula = formula
        self._core_name = core_name

    def _method(self, name: str, native: Implementation) -> Function:
        return Function(getattr(self.__wrapped__, name), native, name=f"{self._name}.{name}")

    @functools.cached_property
    def reduce(self) -> Function:
        return self._method("reduce", self._reduce)

    @functools.cached_property
    def accumulate(self) -> Function:
        return self._method("accumulate", self._accumulate)

    @functools.cached_property
    def outer(self) -> Function:
        return self._method("outer", self._outer)

    @functools.cached_property
    def at(self) -> Function:
        return self._method("at", self._at)

    @functools.cached_property
    def reduceat(self) -> Function:
        return Function(self.__wrapped__.reduceat, name=f"{self._name}.reduceat")

    def _values(
        self, inputs: Sequence[Any], outs: Sequence[Any], dtype: DTypeLike, casting: str, **options: Any
    ) -> list[Array]:
        given = (*map(_type_for_promotion, inputs), *(None if out is None else out.dtype for out in outs))
        if self.__name__ in _COMPARISONS and int in given and dtype is None and casting == "same_kind":
            require(all(type(x) is not int or abs(x) < 2**63 for x in inputs))
            return [self._formula(*inputs)]  # The number need not fit the array's type.
        loop = _loop(self.__wrapped__, given, None if dtype is None else numpy.dtype(dtype), casting)
        typed = [
            kind.type(x) if type(x) in NUMBERS else cast(x, kind)
            for x, kind in zip(inputs, loop, strict=False)
        ]
        if self.__name__ == "power" and type(inputs[1]) in NUMBERS:
            typed[1] = inputs[1]  # Small whole powers become products.
        values = self._formula(*typed, **options)
        return [
            cast(value, kind)
            for value, kind in zip(values if self.nout > 1 else [values], loop[self.nin :], strict=True)
        ]

    def _call(
        self,
        *arguments: Any,
        out: Any = None,
        where: ArrayLike = True,
        dtype: DTypeLike = None,
        casting: str = "same_kind",
        order: str = "K",
        subok: bool = True,
        **options: Any,
    ) -> Any:
        inputs, outs = arguments[: self.nin], arguments[self.nin :]
        require(len(inputs) == self.nin and not (outs and out is not None))
        outs = outs or (out if type(out) is tuple else (None,) * self.nout if out is None else (out,))
        require(
            len(outs) == self.nout and all(x is None or type(x) in (ndarray, numpy.ndarray) for x in outs)
        )
        if all(isinstance(x, (*NUMBERS, numpy.generic)) for x in inputs) and all(x is None for x in outs):
            raise NoArrayWork
        is_plain = _core._is_recording() and len(outs) == 1 and outs[0] is None and dtype is None
        if is_plain and (number := _numbers.combined(self.__wrapped__, inputs)) is not None:
            return number
        values = self._values([weak(x) for x in inputs], outs, dtype, casting, **options)
        is_elementwise = self.__wrapped__.signature is None
        if where is not True:
            require(is_elementwise)
            mask = _mask(where)
            values = [
                core.where(mask, value, False) if x is None else core.where(mask, cast(value, x.dtype), x)
                for value, x in zip(values, outs, strict=True)
            ]
        given = [x for x in outs if x is not None]
        shape = given[0].shape if given else values[0].shape
        require(all(x.shape == shape and x.flags.writeable for x in given) if len(given) > 1 else True)
        require(
            shape == values[0].shape
            or (is_elementwise and numpy.broadcast_shapes(shape, values[0].shape) == shape)
        )
        models = inputs if is_elementwise else ()
        results = [
            result(in_order(core.broadcast_to(value, shape) if given else value, order, *models))
            if x is None
            else write(x, value)
            for value, x in zip(values, outs, strict=True)
        ]
        return tuple(results) if self.nout > 1 else results[0]

    def _terms(self, array: ArrayLike, dtype: DTypeLike, out: Any) -> Array:
        """The operand of a reduction, in the type of its result."""
        require(self.nin == 2 and self.nout == 1 and self.__wrapped__.signature is None)
        x = operand(array)
        dtype = dtype if dtype is not None or out is None or self.__name__ not in _SCANS else out.dtype
        return cast(
            x, _reduction_type(self.__wrapped__, x.dtype, None if dtype is None else numpy.dtype(dtype))
        )

    def _step(self, a: Any, b: Any) -> Array:
        return cast(self._formula(a, b), b.dtype)

    def _chain(self, x: Array, axis: int, initial: Any = ABSENT) -> list[Array]:
        """Each total along an axis, one after the other."""
        slices = core.unstack(x, axis=axis)
        require(
            len(slices) <= _MOST_SERIAL_STEPS * max(x.size // max(len(slices), 1), 1), "the steps are serial"
        )
        totals = [slices[0] if initial is ABSENT else self._step(initial, slices[0])]
        for term in slices[1:]:
            totals.append(self._step(totals[-1], term))
        return totals

    def _fold(self, x: Array, axes: tuple[int, ...], initial: Any) -> Array:
        """The reduction along axes that are not empty, which stay with extent 1."""
        name = self.__name__
        if name not in _ASSOCIATIVE and axes:
            (axis,) = axes
            return core.expand_dims(self._chain(x, axis, initial)[-1], axis)
        if name in _REDUCTIONS:
            x = _REDUCTIONS[name](x, axes)
        else:
            for axis in axes:
                x = core.expand_dims(core._associative_reduce(self._core_name, x, axis), axis)
        return x if initial is ABSENT else self._step(initial, x)

    def _reduce(
        self,
        array: ArrayLike,
        axis: Axis = 0,
        dtype: DTypeLike = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = ABSENT,
        where: ArrayLike = True,
    ) -> Array:
        out = _single(out)
        x = self._terms(array, dtype, out)
        axes = () if x.ndim == 0 and axis in (0, -1) else all_axes(x, axis)
        is_empty = math.prod(x.shape[i] for i in axes) == 0
        identity = self.__wrapped__.identity
        neutral = None if identity is None else numpy.array(identity).astype(x.dtype)[()]
        require(initial is not None and numpy.ndim(initial) == 0)
        if initial is not ABSENT:
            initial = numpy.array(initial, x.dtype)[()]
        elif self.__name__ not in _REDUCTIONS or is_empty:
            initial = ABSENT if neutral is None else neutral
        if where is not True:
            # Without an identity, the initial value can be taken any number of times.
            require(self.__name__ in _ASSOCIATIVE and (neutral is not None or initial is not ABSENT))
            x = core.where(
                core.broadcast_to(_mask(where), x.shape), x, initial if neutral is None else neutral
            )
        kept = [1 if i in axes else extent for i, extent in enumerate(x.shape)]
        require(not is_empty or initial is not ABSENT)
        total = core.full(kept, initial) if is_empty else self._fold(x, axes, initial)
        total = _core._copy_like(total if keepdims else core.squeeze(total, axes), ())
        return deliver(total if out is None else cast(total, out.dtype), out)

    def _accumulate(self, array: ArrayLike, axis: int = 0, dtype: DTypeLike = None, out: Any = None) -> Array:
        out = _single(out)
        x = self._terms(array, dtype, out)
        axis = one_axis(x, axis)
        if self.__name__ in _SCANS:
            totals = _SCANS[self.__name__](x, axis=axis, dtype=x.dtype)
        elif self.__name__ in _ASSOCIATIVE or x.size == 0:
            totals = core._associative_scan(self._core_name, x, axis) if x.size > 0 else x.copy()
        else:
            totals = core.stack(self._chain(x, axis), axis)
        return deliver(totals if out is None else cast(totals, out.dtype), out)

    def _outer(self, a: ArrayLike, b: ArrayLike, /, **options: Any) -> Any:
        require(self.nin == 2 and self.__wrapped__.signature is None)
        a, b = operand(a), operand(b)
        a = a[(..., *[None] * b.ndim)]
        return self._call(a, b, **options) if options else self(a, b)

    def _at(self, a: Any, indices: Any, b: ArrayLike = None, /) -> None:
        a = target(a)
        require(self.nout == 1 and self.nin == (1 if b is None else 2) and self.__wrapped__.signature is None)
        if b is None:
            places, counts = map(own, core._unique_counts(own(core.arange(a.size)).reshape(a.shape)[indices]))
            elements = flatiter(a)
            for turn in range(counts.max(initial=0)):
                due = places[counts > turn]
                elements[due] = self._call(elements[due])
            return
        values = operand(b)
        loop = _loop(self.__wrapped__, (a.dtype, values.dtype, None), None, "unsafe")
        # Terms can be combined first if no total is rounded to a coarser kind on the way.
        keeps_kind = loop[-1].kind == a.dtype.kind or {loop[-1].kind, a.dtype.kind} == {"i", "u"}
        if self.__name__ in ("add", "subtract") and keeps_kind and a.dtype != bool:
            values = cast(values, a.dtype)
            core.scatter_add(a, indices, values if self.__name__ == "add" else -values)
        else:
            require(self._core_name and (a.dtype.kind == "c" or loop[-1].kind != "c"))
            is_associative = self.__name__ in _ASSOCIATIVE and loop[0] == loop[-1] and keeps_kind
            core._combine_at(self._core_name, is_associative, a, indices, cast(values, loop[1]))
