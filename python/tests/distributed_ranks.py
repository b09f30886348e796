"""What each of four ranks checks for test_distributed.py. The C++ tests cover the numerics in depth."""

import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from mpi4py import MPI

import ambidex as ax
import ambidex.numpy
from ambidex import distributed as axd

WORLD = MPI.COMM_WORLD
RANDOM = np.random.default_rng(1)
A = RANDOM.standard_normal((11, 11)) + 11 * np.eye(11)
TALL = RANDOM.standard_normal((11, 4))


def assert_close(x, expected):
    values = np.asarray(x.gather() if isinstance(x, axd.Matrix) else x)
    limit = 30 * np.finfo(float).eps * np.abs(expected).max()
    np.testing.assert_allclose(values, expected, rtol=0, atol=limit, strict=True)


def check_elementwise_work(grid):
    a = axd.distribute(grid, A)
    assert (a.shape, a.dtype) == ((11, 11), np.float64)
    assert_close(np.exp(-abs(a)) / 2 + A[0] * a**2 - 1, np.exp(-abs(A)) / 2 + A[0] * A**2 - 1)
    assert_close(ax.asarray(A[:, :1]) - ambidex.numpy.sin(a), A[:, :1] - np.sin(A))
    assert_close(
        ambidex.numpy.asarray(A) * axd.map(ax.where, (a > 0) & ~(a > 9), a, 0), A * A * (A > 0) * (A <= 9)
    )
    assert (a.astype(np.float32) * 0.5).dtype == np.float32
    assert_close(
        a.sum(0) + a.max(axis=-1) + a.min() + a.diagonal(), A.sum(0) + A.max(1) + A.min() + A.diagonal()
    )
    for order in ("fro", 1, np.inf):
        assert_close(axd.norm(a, order), np.linalg.norm(A, order))
    assert_close(axd.from_function(grid, (4, 7), lambda i, j: 7.0 * i + j), np.arange(28.0).reshape(4, 7))
    assert_close(axd.from_function(grid, (7,), lambda i: i / 2), np.arange(7) / 2)


def check_local_parts_are_values(grid):
    a = axd.distribute(grid, A)
    part = A[np.ix_(np.asarray(a.row_indices), np.asarray(a.column_indices))]
    rebuilt = axd.Matrix(grid, A.shape, ax.asarray(part, copy=False))
    part[...] = 0
    a.local[...] = 0
    assert_close(rebuilt + a, 2 * A)


def check_linear_algebra(grid):
    a, tall, b = (axd.distribute(grid, x) for x in (A, TALL, A[0]))
    assert_close(tall.T @ a, TALL.T @ A)
    assert_close(axd.inv(a), np.linalg.inv(A))
    assert_close(axd.solve(a, b), np.linalg.solve(A, A[0]))
    assert_close(axd.cholesky(a + a.T, upper=True), np.linalg.cholesky(A + A.T, upper=True))
    assert_close(axd.lstsq(tall, a), np.linalg.lstsq(TALL, A)[0])
    for outcome in (axd.try_inv(a), axd.try_solve(a, b), axd.try_cholesky(a), axd.try_lstsq(tall, b)):
        assert outcome.status is ax.linalg.Status.OK
        assert 0.01 < outcome.rcond < 1


def check_errors(grid):
    a = axd.distribute(grid, A)
    with pytest.raises(ax.linalg.SingularMatrix, match="column 10 is exactly zero"):
        axd.inv(a * (np.arange(11) < 10))
    assert axd.try_cholesky(-a).status is ax.linalg.Status.NOT_POSITIVE_DEFINITE
    with pytest.warns(ax.linalg.IllConditionedWarning) as caught:
        axd.inv(axd.from_function(grid, (14, 14), lambda i, j: 1 / (i + j + 1)))
    assert caught[0].filename == __file__
    with pytest.raises(TypeError, match=r"solve: got ndarray, not a Matrix"):
        axd.solve(a, A)
    with pytest.raises(TypeError, match="gather"):
        np.asarray(a)
    with pytest.raises(ValueError, match="cannot broadcast"):
        a + TALL


def check_files(grid, folder):
    path = folder / f"ü-{grid.size}.npy"
    if grid.rank == 0:
        np.save(path, np.asfortranarray(np.arange(77, dtype=">i4").reshape(7, 11)))
    axd.distribute(grid, A).sum()  # The others wait for the file.
    axd.save(path, axd.load(grid, path, dtype=np.float64) / 2)
    assert_close(np.load(path), np.arange(77).reshape(7, 11) / 2)
    with pytest.raises(FileNotFoundError):
        axd.load(grid, folder / "absent.npy" if grid.rank == grid.size - 1 else path)


def main(folder):
    warnings.simplefilter("error")
    for grid in (axd.Grid(WORLD, block=2, panel=4), axd.Grid(WORLD.Split(WORLD.rank == 0), block=3)):
        check_elementwise_work(grid)
        check_local_parts_are_values(grid)
        check_linear_algebra(grid)
        check_errors(grid)
        check_files(grid, folder)
    # The sequential MUMPS has stand-ins for MPI's functions, and mpi4py has loaded the real ones.
    assert_close(ax.sparse.linalg.splu(ax.sparse.csr_array(A)).solve(A[0]), np.linalg.solve(A, A[0]))
    exec((folder / "example.py").read_text("utf-8"), {})
    (folder / f"passed-{WORLD.rank}").touch()


main(Path(sys.argv[1]))
