"""Questions about element types. The types are NumPy's own objects, and promote by its rules."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ambidex._core import Array, _checked_dtype, _Ndarray
from ambidex._typing import DTypeLike, Number


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating type, as plain numbers."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: np.dtype[Any]


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer type."""

    bits: int
    max: int
    min: int
    dtype: np.dtype[Any]


def _dtype_of(given: Any) -> np.dtype[Any]:
    has_dtype = isinstance(given, Array | _Ndarray | np.ndarray | np.generic)
    return _checked_dtype(given.dtype if has_dtype else given)


def finfo(type: DTypeLike | Array, /) -> FloatInfo:
    """The limits of a floating type, or of the parts of a complex one."""
    limits = np.finfo(_dtype_of(type))
    return FloatInfo(
        limits.bits, float(limits.eps), float(limits.max), float(limits.min), float(limits.tiny), limits.dtype
    )


def iinfo(type: DTypeLike | Array, /) -> IntegerInfo:
    """The limits of an integer type."""
    limits = np.iinfo(_dtype_of(type))
    return IntegerInfo(limits.bits, limits.max, limits.min, limits.dtype)


def can_cast(from_: DTypeLike | Array, to: DTypeLike, /) -> bool:
    """Whether `from_` promotes to `to`."""
    return np.can_cast(_dtype_of(from_), _dtype_of(to))


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> bool:
    """Whether `dtype` is one of the given types, or of a kind such as "integral" or "real floating"."""
    return np.isdtype(_dtype_of(dtype), kind)


def result_type(*arrays_and_dtypes: DTypeLike | Array | Number) -> np.dtype[Any]:
    """The type in which the arguments combine. Python's numbers adopt the precision of the others."""
    plain = (bool, int, float, complex)
    given: list[Any] = [item if type(item) in plain else _dtype_of(item) for item in arrays_and_dtypes]
    return _checked_dtype(np.result_type(*given))
