"""Sorting, searching, and sets."""

from typing import Any

import numpy
from numpy.lib import _arraysetops_impl as _results

from ambidex.numpy._function import define, native, require
from ambidex.numpy._operands import cast, core, flat, one_axis, operand, operands, own, positions, result
from ambidex.numpy._typing import Array, ArrayLike, Implementation

_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")


def _sorter(arrange: Implementation) -> Implementation:
    def in_order(
        a: ArrayLike,
        axis: int | None = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
    ) -> Array:
        require(kind in _KINDS and order is None and (kind is None or stable is None))
        return own(arrange(operand(a), axis))

    return in_order


def _partitioner(arrange: Implementation) -> Implementation:
    def partitioned(
        a: ArrayLike, kth: ArrayLike, axis: int | None = -1, kind: str = "introselect", order: None = None
    ) -> Array:
        x, places = operand(a), numpy.asarray(kth)
        extent = x.size if axis is None else x.shape[axis]
        require(kind == "introselect" and order is None and places.dtype.kind in "iu" and places.ndim <= 1)
        require(((places >= -extent) & (places < extent)).all())
        return own(arrange(x, places.ravel().tolist(), axis))

    return partitioned


sort, partition = _sorter(core.sort), _partitioner(core._partition)
define("sort", sort, computes=False)
define("argsort", _sorter(core.argsort), computes=False)
define("partition", partition, computes=False)
define("argpartition", _partitioner(core._argpartition), computes=False)


@native(computes=False)
def sort_complex(a: ArrayLike) -> Array:
    x = sort(a)
    is_narrow = x.dtype.kind in "iu" and x.itemsize <= 2
    return x if x.dtype.kind == "c" else cast(x, numpy.complex64 if is_narrow else numpy.complex128)


@native(computes=False)
def lexsort(keys: Any, axis: int = -1) -> Array:
    return own(core._lexsort(operands(keys), axis))


@native(computes=False)
def searchsorted(a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike = None) -> Array:
    return result(
        core.searchsorted(operand(a), operand(v), side, None if sorter is None else positions(sorter))
    )


def _distinct_slices(x: Array, axis: int) -> list[Array]:
    """`unique` of the slices along an axis, by way of their ranks."""
    slices = own(core.moveaxis(x, axis, 0))
    require(x.size > 0)
    rows = slices.reshape(len(slices), -1)
    order = lexsort(rows.T[::-1])
    ranks = own(core.zeros(len(rows), numpy.intp))
    ranks[order[1:]] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1).cumsum()
    _, firsts, inverse, counts = map(own, core._unique_all(ranks))
    return [own(core.take(x, firsts, axis)), firsts, inverse, counts]


def _distinct_elements(x: Array, wants_places: bool, wants_counts: bool, equal_nan: bool) -> list[Array]:
    if wants_places:
        values, firsts, inverse, counts = map(own, core._unique_all(x))
    else:
        firsts = inverse = None
        values, counts = (
            map(own, core._unique_counts(x)) if wants_counts else (own(core.unique_values(x)), None)
        )
    nans = int(core.count_nonzero(core.isnan(values))) if equal_nan and x.dtype.kind in "fc" else 0
    if nans <= 1:
        return [values, firsts, inverse, counts]
    last = len(values) - nans
    if counts is not None:
        counts[last] = nans
    kept = [None if part is None else part[: last + 1] for part in (values, firsts, counts)]
    return [kept[0], kept[1], None if inverse is None else own(core.minimum(inverse, last)), kept[2]]


@native(computes=False)
def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    x = operand(ar)
    if axis is None or (one_axis(x, axis) == 0 and x.ndim == 1):
        parts = _distinct_elements(x, return_index or return_inverse, return_counts, equal_nan)
    else:
        parts = _distinct_slices(x, axis)
    wanted = [
        part
        for part, flag in zip(parts, (True, return_index, return_inverse, return_counts), strict=True)
        if flag
    ]
    return tuple(wanted) if len(wanted) > 1 else wanted[0]


define("unique_values", lambda x: unique(x, equal_nan=False), computes=False)
define(
    "unique_all",
    lambda x: _results.UniqueAllResult(*unique(x, True, True, True, equal_nan=False)),
    computes=False,
)
define(
    "unique_counts",
    lambda x: _results.UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False)),
    computes=False,
)
define(
    "unique_inverse",
    lambda x: _results.UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False)),
    computes=False,
)


@native(computes=False)
def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    require(kind in (None, "sort"))
    found = core._isin(operand(element), operand(test_elements))
    return own(core.logical_not(found) if invert else found)


@native(computes=False)
def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    return unique(own(core.concat(operands((ar1, ar2)), None)))


@native(computes=False)
def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    (first, first_places), (second, second_places) = unique(ar1, True), unique(ar2, True)
    is_common = isin(first, second)
    common = cast(first[is_common], numpy.result_type(first.dtype, second.dtype))
    return (common, first_places[is_common], second_places[isin(second, first)]) if return_indices else common


@native(computes=False)
def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    values = flat(operand(ar1)) if assume_unique else unique(ar1)
    return values[isin(values, ar2, invert=True)]


@native(computes=False)
def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    return own(
        core.sort(core.concat([setdiff1d(ar1, ar2, assume_unique), setdiff1d(ar2, ar1, assume_unique)]))
    )
