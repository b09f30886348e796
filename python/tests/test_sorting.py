"""Sorting, searching and distinct values against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ambidex as ax
from support import REAL, assert_agrees, assert_same, one_axis, random_values, samples


def stable_order(values, axis, descending):
    if not descending:
        return np.argsort(values, axis, kind="stable")
    return values.shape[axis] - 1 - np.flip(np.argsort(np.flip(values, axis), axis, kind="stable"), axis)


def check_sort(array, values, axis, descending):
    order = stable_order(values, axis, descending)
    assert_same(ax.argsort(array, axis=axis, descending=descending), order)
    actual = np.asarray(ax.sort(array, axis=axis, descending=descending))
    assert actual.tobytes() == np.take_along_axis(values, order, axis).tobytes()


@given(st.data(), st.booleans())
def test_sort_is_stable(data, descending):
    x = data.draw(samples(flavours=["whole", "wild"], min_dims=1))
    check_sort(x.ax, x.np, data.draw(one_axis(x)), descending)


@pytest.mark.parametrize("dtype", REAL)
def test_rows_long_enough_to_share_among_threads(dtype):
    for seed, flavour in enumerate(["plain", "wild"]):
        values = random_values(seed, (200_003,), dtype, flavour)
        check_sort(ax.asarray(values), values, 0, seed == 1)


@given(st.data(), st.sampled_from(["left", "right"]))
def test_searchsorted(data, side):
    table = data.draw(samples(REAL, (data.draw(st.sampled_from([0, 1, 9, 2000])),), ["whole", "wild"]))
    keys = data.draw(samples([table.np.dtype.name, "int8", "float64"]))
    order = np.argsort(table.np)
    expected = np.searchsorted(table.np[order], keys.np, side)
    assert_same(ax.searchsorted(table.np[order], keys.ax, side=side), expected)
    assert_same(ax.searchsorted(table.ax, keys.ax, side=side, sorter=order), expected)


def test_searchsorted_compares_mixed_signs_exactly():
    large = 2**63 - 2
    assert ax.searchsorted(np.array([0, large, large + 9], np.uint64), [-1, large + 1]).tolist() == [0, 2]
    assert ax.searchsorted([-5, large], np.array([0, large + 1, 2**64 - 1], np.uint64)).tolist() == [1, 2, 2]


@given(samples(flavours=["whole", "gaps"]))
def test_unique(x):
    expected = np.unique(x.np, True, True, True, equal_nan=False)
    assert_same(ax.unique_all(x.ax), expected)
    assert_same(ax.unique_values(x.ax), expected[0])
    assert_same(ax.unique_counts(x.ax), (expected[0], expected[3]))
    assert_same(ax.unique_inverse(x.ax), (expected[0], expected[2]))


@given(samples(flavours=["whole", "wild"]))
def test_nonzero(x):
    assert_agrees(lambda: ax.nonzero(x.ax), lambda: np.nonzero(x.np))
