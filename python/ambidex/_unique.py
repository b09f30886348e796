"""The functions of the `unique` family that return several arrays."""

from typing import NamedTuple

from ambidex import _core
from ambidex._core import Array
from ambidex._typing import ArrayLike


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """The distinct values in ascending order, with their first positions, the inverse and the counts."""
    return UniqueAllResult(*_core._unique_all(x))


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """The distinct values in ascending order, and how often each occurs."""
    return UniqueCountsResult(*_core._unique_counts(x))


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """The distinct values in ascending order, and which of them each element is."""
    return UniqueInverseResult(*_core._unique_inverse(x))
