"""Vectors that are worked on where they lie, in one piece or in several."""

import itertools

import numpy
import pytest

import ambidex.numpy as np


@pytest.mark.parametrize("n", [7, 1024, 2500])
def test_overlapping_operands_are_read_before_they_are_written(n):
    parts = [
        slice(n),
        slice(1, n + 1),
        slice(n, 0, -1),
        slice(0, 2 * n, 2),
        slice(1, 2 * n, 2),
        slice(2, 2 * n + 1, 2),
    ]
    start = numpy.random.default_rng(n).integers(-9, 9, 2 * n + 1).astype(float)
    for target, source in itertools.product(parts, repeat=2):
        expected, actual = start.copy(), np.array(start)
        for x in expected, actual:
            x[target] -= x[source]
            x[source] = x[target].copy() * 2
            x[target] = x[source] if x is actual else x[source].copy()
            x[target] += x[source] @ x[target]
        numpy.testing.assert_array_equal(numpy.asarray(actual), expected)
