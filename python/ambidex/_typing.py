"""The names that signatures use."""

import os
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
import numpy.typing as npt

ArrayLike: TypeAlias = npt.ArrayLike
DTypeLike: TypeAlias = npt.DTypeLike
Number: TypeAlias = complex | np.number[Any] | np.bool
PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
ShapeLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = ShapeLike | None
Index: TypeAlias = SupportsIndex | slice | EllipsisType | ArrayLike | None
Key: TypeAlias = Index | tuple[Index, ...]
