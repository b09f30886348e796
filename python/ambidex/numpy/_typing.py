"""The names that signatures use. NumPy's functions take and give far too many kinds of object to list."""

from collections.abc import Callable
from typing import Any, TypeAlias

ArrayLike: TypeAlias = Any
"""Whatever NumPy would make an array of."""

Array: TypeAlias = Any
"""An `ndarray`, or a scalar in the place of a 0-d result. Between two steps it may be an `ambidex.Array`."""

Axis: TypeAlias = Any
"""One axis, a tuple of them, or None for all."""

DTypeLike: TypeAlias = Any
ShapeLike: TypeAlias = Any
Implementation: TypeAlias = Callable[..., Any]
