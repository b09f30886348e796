"""`ndarray.flat`: the elements in row-major order, whatever the strides."""

import operator
from typing import Any, Self

import numpy

from ambidex import _core
from ambidex.numpy._ndarray import StandIn, ndarray
from ambidex.numpy._operands import core, flat, operand, own
from ambidex.numpy._typing import Array, ArrayLike


def _compared(name: str) -> Any:
    return lambda self, other: getattr(self.copy(), name)(other)


class flatiter(metaclass=StandIn):
    __module__ = "ambidex.numpy"
    _original = numpy.flatiter

    def __init__(self, base: Array) -> None:
        self.base = base
        self.index = 0

    @property
    def coords(self) -> tuple[int, ...]:
        return self._unravelled(self.index)

    def _unravelled(self, place: Any) -> tuple[Any, ...]:
        indices = []
        for extent in self.base.shape[:0:-1]:
            place, index = divmod(place, extent or 1)
            indices.append(index)
        return (place, *indices[::-1])[: self.base.ndim]

    def _places(self, key: Any) -> Any:
        """The row-major positions that `key` selects: a number or an array."""
        if not isinstance(key, int | numpy.integer):
            return own(core.arange(len(self)))[key]
        if not -len(self) <= key < len(self):
            raise IndexError(f"index {key} is out of bounds for size {len(self)}")
        return operator.index(key) % len(self)

    def __getitem__(self, key: Any) -> Array:
        if self.base.ndim == 0:
            return flat(self.base)[key].copy()
        return self.base[self._unravelled(self._places(key))]

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        """Values that are too few are repeated."""
        places = self._places(key)
        if numpy.ndim(value) > 0 and isinstance(places, ndarray):
            value = flat(operand(value))
            if value.size == 0:
                return
            places = flat(places)
            if value.size != places.size:
                value = value[own(core.arange(places.size)) % value.size]
        base = self.base if self.base.ndim > 0 else self.base[None]
        base[self._unravelled(places) or places] = value

    def __len__(self) -> int:
        return int(self.base.size)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if self.index >= self.base.size:
            raise StopIteration
        self.index += 1
        return self.base[self._unravelled(self.index - 1)]

    def copy(self) -> Array:
        return _core._copy_like(flat(self.base), ())

    def __array__(self, dtype: Any = None, *, copy: bool | None = None) -> Any:
        return numpy.array(_core._lend(flat(self.base)), dtype, copy=copy)

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(
        _compared, ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")
    )
