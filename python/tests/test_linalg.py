"""Linear algebra, as Python sees it."""

import inspect
import math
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


def noise(shape, dtype, seed=0):
    return random_values(seed, shape, dtype, "plain")


def adjoint(x):
    return np.asarray(x).conj().mT


def assert_close(actual, expected):
    """These matrices are small and well-conditioned."""
    if isinstance(expected, tuple):
        assert actual._fields == expected._fields
        for ours, theirs in zip(actual, expected, strict=True):
            assert_close(ours, theirs)
    else:
        assert_near(ax.asarray(actual), np.asarray(expected), 200, np.abs(expected).max(initial=0))


MATRIX_ORDERS = ["fro", "nuc", 1, 2, np.inf, -1, -2, -np.inf]
ON_POSITIVE_MATRICES = [
    lambda la, a: la.cholesky(a),
    lambda la, a: la.cholesky(a, upper=True),
    lambda la, a: la.det(a),
    lambda la, a: la.slogdet(-a),
    lambda la, a: la.eigvalsh(a),
    *(lambda la, a, p=p: la.cond(a, p) for p in [None, *MATRIX_ORDERS]),
    *(lambda la, a, n=n: la.matrix_power(a, n) for n in [-3, 0, 1, 6]),
]
ON_ANY_MATRICES = [
    lambda la, a: la.svdvals(a),
    lambda la, a: la.pinv(a),
    lambda la, a: la.pinv(a, rtol=0.5),
    lambda la, a: la.matrix_rank(a, rtol=np.full(a.shape[:-2], 0.5)),
    *(lambda la, a, k=k: la.diagonal(a, offset=k) for k in [-99, -1, 0, 2]),
    lambda la, a: la.trace(a, offset=1),
    lambda la, a: la.trace(a, dtype=np.complex128),
    *(lambda la, a, p=p: la.matrix_norm(a, ord=p, keepdims=p == 2) for p in MATRIX_ORDERS),
    *(lambda la, a, p=p: la.vector_norm(a, ord=p) for p in [2, 0, 1, -1, 3.5, np.inf, -np.inf]),
    lambda la, a: la.vector_norm(a, axis=(0, -1), keepdims=True),
    lambda la, a: la.cross(a[..., :3], a[..., 0:1, -3:]),
    lambda la, a: la.cross(a[..., :3, :], a[..., -3:, :1], axis=-2),
    lambda la, a: la.outer(a[(0,) * (a.ndim - 1)], a[(1,) * (a.ndim - 1)][:2]),
]


@pytest.mark.parametrize("dtype", FLOATS + COMPLEX)
@pytest.mark.parametrize("shape", [(1, 1), (2, 3, 5, 5), (40, 40)])
def test_functions_of_positive_definite_matrices_match_numpy(dtype, shape):
    half = noise(shape, dtype) / (20 * shape[-1] ** 0.5)
    a = half + adjoint(half) + np.eye(shape[-1], dtype=dtype)
    for call in ON_POSITIVE_MATRICES:
        assert_close(call(linalg, ax.asarray(a)), call(np.linalg, a))
    values, vectors = linalg.eigh(a)
    assert_close((vectors * values[..., None, :]) @ adjoint(vectors), a)
    rows, lower, upper = linalg.lu(a[..., ::-1, :])
    assert_close(lower @ upper, np.take_along_axis(a[..., ::-1, :], np.asarray(rows)[..., None], -2))

    b = noise((shape[-1], 2), dtype, 1)
    assert_close(linalg.solve_triangular(a, b, upper=True), np.linalg.solve(np.triu(a), b))
    for factors in (linalg.LuFactors(a), linalg.CholeskyFactor(a)):
        assert_close(factors.solve(b), np.linalg.solve(a, b))
        assert factors.rcond.shape == shape[:-2]
    assert_close(linalg.CholeskyFactor(a).lower, np.linalg.cholesky(a))


@pytest.mark.parametrize("dtype", [*FLOATS, *COMPLEX, "int32"])
@pytest.mark.parametrize("shape", [(7, 3), (2, 4, 9), (70, 20)])
def test_functions_of_rectangular_matrices_match_numpy(dtype, shape):
    a = noise(shape, dtype)
    for call in ON_ANY_MATRICES:
        assert_close(call(linalg, ax.asarray(a)), call(np.linalg, a))
    for mode in ("reduced", "complete"):
        assert_close(linalg.qr(a, mode=mode), np.linalg.qr(a, mode=mode))
    u, s, vh = linalg.svd(a, full_matrices=False)
    assert_close((u * s[..., None, :]) @ vh, a.astype(u.dtype))
    assert [x.shape for x in linalg.svd(a)] == [x.shape for x in np.linalg.svd(a)]
    b = noise(shape[-2:-1], dtype, 1)
    assert_close(linalg.lstsq(a, b).solution, np.linalg.pinv(a) @ b)


@pytest.mark.parametrize("dtype", FLOATS + COMPLEX)
def test_eigenproblems_and_the_exponential(dtype):
    a = noise((2, 6, 6), dtype) / 20
    values, vectors = linalg.eig(a)
    assert values.dtype == vectors.dtype == np.result_type(dtype, np.complex64)
    assert_close(vectors * values[..., None, :], a @ np.asarray(vectors))
    assert_close(ax.sort(abs(linalg.eigvals(a))), np.sort(abs(np.linalg.eigvals(a))))
    series = sum(np.linalg.matrix_power(a.astype(complex), k) / math.factorial(k) for k in range(20))
    assert_close(linalg.expm(a), (series if a.dtype.kind == "c" else series.real).astype(dtype))

    stiffness, mass = a + adjoint(a), a[0] @ adjoint(a[0]) + np.eye(6, dtype=dtype)
    values, vectors = linalg.eigh(stiffness, mass)
    assert_close(mass @ vectors * values[..., None, :], stiffness @ np.asarray(vectors))
    assert_close(linalg.eigvalsh(stiffness, b=mass), np.asarray(values))
    with pytest.raises(linalg.NotPositiveDefinite, match="second matrix"):
        linalg.eigh(stiffness, -mass)
    with pytest.warns(linalg.IllConditionedWarning, match="defective"):
        linalg.eig(np.eye(3, k=1, dtype=dtype))


def test_the_extension_has_the_standards_functions_and_keywords():
    strict = pytest.importorskip("array_api_strict")
    for name in strict.linalg.__all__:
        ours = getattr(linalg, name)
        assert name in linalg.__all__
        assert ours.__doc__
        if inspect.isfunction(ours):
            theirs = inspect.signature(getattr(strict.linalg, name)).parameters.values()
            found = [p for p in inspect.signature(ours).parameters.values() if p.name != "b"]  # eigh's own.
            assert {(p.name, p.kind, p.default) for p in found} == {
                (p.name, p.kind, p.default) for p in theirs
            }
    assert linalg.eigh(ax.eye(2))._fields == ("eigenvalues", "eigenvectors")
    assert linalg.svd(ax.eye(2))._fields == ("U", "S", "Vh")


def test_factorisations_raise_warn_or_report():
    with pytest.raises(np.linalg.LinAlgError, match="leading minor 2") as indefinite:
        linalg.cholesky([[1, 3], [3, 2]])
    assert indefinite.type is linalg.NotPositiveDefinite
    for factor in (linalg.lu, linalg.cholesky, linalg.LuFactors, linalg.CholeskyFactor):
        with pytest.warns(linalg.IllConditionedWarning) as caught:
            factor([[1, 1], [1, 1 + 2**-52]])
        assert caught[0].filename == __file__
    outcome = linalg.try_cholesky([[1, 3], [3, 2]])
    assert (outcome.status, outcome.failed_minor) == (linalg.Status.NOT_POSITIVE_DEFINITE, 2)
    assert linalg.try_lu([[2, 6], [1, 3]]).value.upper.tolist() == [[2, 6], [0, 0]]
    assert linalg.cond([[2, 6], [1, 3]], 1) == np.inf
    with pytest.raises(ValueError, match="order"):
        linalg.matrix_norm(ax.eye(2), ord=3)
    with pytest.raises(ValueError, match="mode"):
        linalg.qr(ax.eye(2), mode="r")
    with pytest.raises(ValueError, match="3 elements"):
        linalg.cross([1, 2], [3, 4])


def test_factors_do_not_follow_later_writes():
    source = np.eye(3) * 2
    a = ax.asarray(source, copy=False)
    factors, diagonal = linalg.LuFactors(a), linalg.diagonal(a)
    source[0, 0] = 7
    assert factors.solve([2, 2, 2]).tolist() == [1, 1, 1]
    assert diagonal.tolist() == [2, 2, 2]
