"""The sparse solvers, beside SciPy and dense linear algebra."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as scipy_linalg
from hypothesis import example, given
from hypothesis import strategies as st

import ambidex as ax
from ambidex import sparse
from ambidex.sparse import linalg
from support import COMPLEX, FLOATS

pytestmark = pytest.mark.filterwarnings("error")

SOLVERS = ["cg", "minres", "bicgstab", "gmres"]
TYPES = st.sampled_from(FLOATS + COMPLEX)
SEEDS = st.integers(0, 2**32)
ORDERS = st.sampled_from([1, 2, 9, 60, 200])


def normal(rng, shape, dtype):
    values = rng.normal(size=shape) + 1j * rng.normal(size=shape)
    return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


def scattered(rng, shape, dtype):
    count = 3 * max(shape)
    return sp.csr_array((normal(rng, count, dtype), [rng.integers(0, n, count) for n in shape]), shape=shape)


def dominant(rng, n, dtype, method):
    """Hermitian and definite for cg, Hermitian for minres, and neither for the others."""
    a = scattered(rng, (n, n), dtype)
    a = a + a.conj().T if method in ("cg", "minres") else a
    signs = rng.choice([-1, 1], n) if method == "minres" else 1
    return (a + sp.diags_array(signs * (1.5 * abs(a).sum(1) + 1))).astype(dtype).tocsr()


def laplacian(*sides):
    return -scipy_linalg.LaplacianNd(sides, boundary_conditions="dirichlet", dtype=float).tosparse().tocsr()


def relative_residual(a, x, b):
    return np.linalg.norm(b - a @ np.asarray(x).astype(complex)) / np.linalg.norm(b)


def lapack_ratio(a, x, b):
    x = np.asarray(x)
    residual = np.abs(b - a.astype(np.clongdouble) @ x).sum(0)
    return np.max(residual / (abs(a).sum(0).max() * np.abs(x).sum(0) * np.finfo(x.dtype).eps / 2))


@pytest.mark.parametrize("method", SOLVERS)
@given(SEEDS, ORDERS, TYPES, st.booleans(), st.booleans())
def test_iterative_solvers_meet_their_tolerance(method, seed, n, dtype, preconditioned, guessed):
    rng = np.random.default_rng(seed)
    a, b = dominant(rng, n, dtype, method), normal(rng, n, dtype)
    eps = np.finfo(dtype).eps
    M = linalg.jacobi(abs(a)) if preconditioned else None
    x, info = getattr(linalg, method)(
        a, b, normal(rng, n, dtype) if guessed else None, rtol=500 * eps, M=M, maxiter=1000
    )
    assert (info, x.dtype, x.shape) == (0, dtype, (n,))
    assert relative_residual(a, x, b) <= 510 * eps


@pytest.mark.parametrize("method", SOLVERS)
def test_the_iterates_are_scipys(method):
    rng = np.random.default_rng(0)
    a, b = dominant(rng, 60, "float64", method), rng.normal(size=60)
    options = (
        {"restart": 3, "callback_type": "x"}
        if method == "gmres"
        else {"M": sp.diags_array(1 / abs(a.diagonal()))}
    )
    ours, theirs = [], []
    with pytest.warns(linalg.ConvergenceWarning, match="did not converge.*relative residual of") as caught:
        x, info = getattr(linalg, method)(a, b, rtol=0, maxiter=4, callback=ours.append, **options)
    getattr(scipy_linalg, method)(
        a, b, rtol=0, maxiter=4, callback=lambda x: theirs.append(x.copy()), **options
    )
    np.testing.assert_allclose(np.array(ours), theirs, rtol=0, atol=1e-13)
    assert (info > 0, caught[0].filename, x.tolist()) == (True, __file__, ours[-1].tolist())


@pytest.mark.parametrize("method", SOLVERS)
def test_every_kind_of_operator(method):
    a, b = laplacian(6, 5), np.arange(30.0)

    class Own(linalg.LinearOperator):
        def _matvec(self, x):
            return a @ x

    for operator in [
        a.toarray(),
        linalg.LinearOperator(a.shape, lambda x: a @ x),
        scipy_linalg.aslinearoperator(a),
        Own(a.shape),
    ]:
        x, info = getattr(linalg, method)(operator, b[:, None], rtol=1e-10)
        assert (info, relative_residual(a, x, b) <= 1e-10) == (0, True)
    with pytest.raises(ZeroDivisionError):
        getattr(linalg, method)(linalg.LinearOperator(a.shape, lambda x: 1 / 0, dtype=float), b)
    with pytest.raises(ValueError, match=r"gave shape \(29,\)"):
        getattr(linalg, method)(linalg.LinearOperator(a.shape, lambda x: x[1:], dtype=float), b)


def test_minres_with_a_shift_and_gmres_with_residuals():
    a, b = laplacian(6, 5), np.arange(30.0)
    x, _ = linalg.minres(a, b, shift=3.3, rtol=1e-10)
    assert relative_residual(a - 3.3 * sp.eye_array(30), x, b) <= 1e-10
    residuals = []
    x, _ = linalg.gmres(a, b, callback=residuals.append, callback_type="pr_norm")
    assert residuals[-1] == pytest.approx(relative_residual(a, x, b))


@pytest.mark.parametrize("method", ["cg", "bicgstab"])
def test_a_breakdown_is_reported_at_once(method):
    with pytest.warns(linalg.ConvergenceWarning, match="broke down after 0 iterations"):
        x, info = getattr(linalg, method)(sparse.csr_array([[0, 1], [1, 0]]), [1, 0])
    assert (x.tolist(), info) == ([0, 0], -1)


@pytest.mark.parametrize("method", SOLVERS)
@given(SEEDS, st.integers(1, 5))
@example(325, 4)
def test_any_small_system_gives_a_finite_and_honest_answer(method, seed, n):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(-1, 2, (n, n)).astype(float), np.eye(n)[0]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        x, info = getattr(linalg, method)(sparse.csr_array(a), b)
    assert np.isfinite(np.asarray(x)).all()
    assert (info == 0) == (not caught) == (relative_residual(a, x, b) <= 1e-5)


@given(SEEDS, ORDERS, st.sampled_from([0.5, 3]), TYPES, st.sampled_from([0, 0.7]))
def test_lsqr(seed, n, aspect, dtype, damp):
    rng = np.random.default_rng(seed)
    m = max(int(aspect * n), 1)
    a = (0.2 * scattered(rng, (m, n), dtype) + 3 * sp.eye_array(m, n)).astype(dtype)
    b, eps = normal(rng, m, dtype), float(np.finfo(dtype).eps)
    found = linalg.lsqr(a, b, damp, atol=10 * eps, btol=10 * eps, iter_lim=500)
    best = np.linalg.lstsq(np.vstack([a.toarray(), damp * np.eye(n)]), np.append(b, np.zeros(n)))[0]
    assert np.linalg.norm(np.asarray(found.x) - best) <= 1e3 * eps * np.linalg.norm(b)
    assert found.r1norm == pytest.approx(
        np.linalg.norm(b - a @ best), abs=1e4 * eps * float(np.linalg.norm(b))
    )


def test_lsqr_gives_scipys_ten_results():
    rng = np.random.default_rng(1)
    a, b, x0 = scattered(rng, (80, 12), "float64"), rng.normal(size=80), rng.normal(size=12)
    with pytest.warns(linalg.ConvergenceWarning, match="after 5 iterations"):
        ours = linalg.lsqr(a, b, 0.3, iter_lim=5, calc_var=True, x0=x0)
    theirs = list(scipy_linalg.lsqr(a, b, 0.3, iter_lim=5, calc_var=True, x0=x0))
    # SciPy only estimates these two.
    theirs[3], theirs[8] = np.linalg.norm(b - a @ theirs[0]), np.linalg.norm(theirs[0])
    for mine, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(np.asarray(mine), expected, rtol=1e-10)


@given(SEEDS, ORDERS, TYPES, TYPES, st.booleans(), st.sampled_from("NTH"))
def test_factors_are_within_lapacks_ratio(seed, n, dtype, rhs_type, symmetric, trans):
    rng = np.random.default_rng(seed)
    a = scattered(rng, (n, n), dtype) + 5 * sp.eye_array(n, dtype=dtype).tocsr()[rng.permutation(n)]
    a, b = a + a.T if symmetric else a, normal(rng, (n, 3), rhs_type)
    factors = linalg.splu(a)
    x = factors.solve(b, trans)
    assert x.dtype == np.result_type(dtype, rhs_type)
    assert lapack_ratio({"N": a, "T": a.T, "H": a.conj().T}[trans], x, b) < 30
    assert lapack_ratio(a, linalg.spsolve(a, b[:, :1]), b[:, 0]) < 30


@given(SEEDS, st.sampled_from([2, 3, 5, 12, 40]), st.booleans())
def test_singular_matrices_are_errors(seed, n, symmetric):
    rng = np.random.default_rng(seed)
    left, right = rng.integers(-9, 10, (2, n, n - 1))
    full = sp.csr_array(left @ (left if symmetric else right).T)
    # The first is a band, and the second is not.
    for a in [full, sp.kron(full, sp.eye_array(20))]:
        with pytest.raises(ax.linalg.SingularMatrix, match="singular"):
            linalg.spsolve(a, np.ones(a.shape[0]))


def test_every_public_matrix_solves_or_is_singular():
    if "AMBIDEX_TEST_DATA" not in os.environ:
        pytest.skip("AMBIDEX_TEST_DATA is not set")
    refused = set()
    for path in Path(os.environ["AMBIDEX_TEST_DATA"]).glob("matrices/*.mtx"):
        a = sparse.load(path)
        b = np.random.default_rng(0).normal(size=(a.shape[0], 2))
        try:
            assert lapack_ratio(a.to_scipy(), linalg.spsolve(a, b), b) < 30, path.name
        except ax.linalg.SingularMatrix:
            refused.add(path.stem)
    assert refused == {"GD97_b", "gent113"}


def test_threads_share_factors_and_preconditioners():
    a = laplacian(20, 20)
    solve, M = linalg.factorized(a), linalg.smoothed_aggregation(a)
    operator = linalg.LinearOperator(a.shape, lambda x: a @ x)

    def work(seed):
        b = np.random.default_rng(seed).normal(size=400)
        answers = solve(b), linalg.spsolve(a, b), linalg.cg(operator, b, M=M, rtol=1e-10)[0]
        return max(relative_residual(a, x, b) for x in answers)

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(work, range(8))) <= 1e-10


def test_scipy_can_use_our_preconditioner():
    a, b, steps = laplacian(40, 40), np.ones(1600), []
    _, info = scipy_linalg.cg(a, b, rtol=1e-8, M=linalg.smoothed_aggregation(a), callback=steps.append)
    assert (info, len(steps) < 16) == (0, True)


@given(SEEDS, st.sampled_from([4, 30, 90]), TYPES, st.sampled_from(["LM", "LA", "SA", "near"]), st.booleans())
def test_eigsh(seed, n, dtype, which, has_mass):
    rng = np.random.default_rng(seed)
    a = scattered(rng, (n, n), dtype)
    a, mass = a + a.conj().T, dominant(rng, n, dtype, "cg") if has_mass else None
    dense_mass = mass.toarray() if has_mass else np.eye(n)
    every = scipy.linalg.eigvalsh(a.toarray().astype(complex), dense_mass)
    sigma = (every[-1] + every[-2]) / 2
    rank = {"LM": -abs(every), "LA": -every, "SA": every, "near": abs(every - sigma)}[which]
    options = {"sigma": sigma} if which == "near" else {"which": which}
    values, vectors = map(np.asarray, linalg.eigsh(a, 3, mass, **options))
    limit = 1000 * np.finfo(dtype).eps
    np.testing.assert_allclose(
        values, np.sort(every[np.argsort(rank)[:3]]), rtol=0, atol=limit * abs(every).max()
    )
    assert abs(vectors.conj().T @ dense_mass @ vectors - np.eye(3)).max() <= limit
    assert abs(a @ vectors - dense_mass @ vectors * values).max() <= limit * abs(a).sum(0).max()


def test_eigsh_by_magnitude_and_with_a_given_inverse():
    a = laplacian(7, 4)
    smallest = np.linalg.eigvalsh(a.toarray())[:2]
    inverse = linalg.LinearOperator(a.shape, linalg.factorized(a))
    for options in [{"which": "SM"}, {"sigma": 0, "OPinv": inverse}]:
        values = linalg.eigsh(scipy_linalg.aslinearoperator(a), 2, return_eigenvectors=False, **options)
        np.testing.assert_allclose(np.asarray(values), smallest, rtol=1e-13)
    with pytest.raises(ValueError, match="not one of LM"):
        linalg.eigsh(a, which="BE")
