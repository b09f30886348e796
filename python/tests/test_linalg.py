"""The inverse and linear systems, as Python sees them."""

import warnings

import numpy as np
import pytest

import ambidex as ax
from ambidex import linalg
from support import COMPLEX, FLOATS, assert_near, random_values


@pytest.mark.parametrize("dtype", FLOATS + COMPLEX)
@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (3, 5, 5), (70, 70)])
def test_results_match_numpy(dtype, shape):
    n = shape[-1]
    a = random_values(0, shape, dtype, "plain") + np.eye(n, dtype=dtype) * (9 * n)
    for b in (random_values(1, (n,), dtype, "plain"), random_values(2, (n, 2), dtype, "plain")):
        expected = np.linalg.solve(a, b)
        assert_near(linalg.solve(a, b), expected, 4 * n, np.abs(expected).max(initial=0))
    expected = np.linalg.inv(a)
    assert_near(linalg.inv(a), expected, 4 * n, np.abs(expected).max(initial=0))


def test_failures_are_numpys_error():
    with pytest.raises(np.linalg.LinAlgError) as singular:
        linalg.inv([[2, 6], [1, 3]])
    assert singular.type is linalg.SingularMatrix
    with pytest.raises(linalg.NotFinite):
        linalg.solve([[2, 1], [np.nan, 3]], [1, 1])


def test_ill_conditioning_warns_at_the_callers_line():
    a = [[1, 1], [1, 1 + 2**-52]]
    with pytest.warns(linalg.IllConditionedWarning) as caught:
        assert linalg.solve(a, [2, 2]).tolist() == [2, 0]
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"), pytest.raises(linalg.IllConditionedWarning):
        linalg.inv(a)


def test_the_second_form_reports_on_each_matrix():
    batch = ax.asarray([[[2, 0], [0, 4]], [[2, 6], [1, 3]], [[np.inf, 0], [0, 1]]])
    statuses = [linalg.Status.OK, linalg.Status.SINGULAR, linalg.Status.NOT_FINITE]
    inverse, solution = linalg.try_inv(batch), linalg.try_solve(batch, [2, 2])
    assert inverse.status.tolist() == solution.status.tolist() == statuses
    assert (inverse.value[0].tolist(), solution.value[0].tolist()) == ([[0.5, 0], [0, 0.25]], [1, 0.5])
    assert inverse.rcond[:2].tolist() == [1, 0]
