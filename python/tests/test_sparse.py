"""Sparse arrays and their files, beside SciPy."""

import gzip
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import ambidex as ax
from ambidex import sparse
from support import COMPLEX, FLOATS

EXTENTS = st.sampled_from([0, 1, 2, 7, 40, 300])
TYPES = st.sampled_from(FLOATS + COMPLEX)
SEEDS = st.integers(0, 2**32)
FORMATS = ["csr", "csc", "coo", "dia", "bsr"]


def whole_numbers(rng, shape, dtype):
    """Sums of their products are exact, so any order of adding gives the same values."""
    values = rng.integers(-3, 4, shape).astype(dtype)
    return values + 1j * rng.integers(-3, 4, shape).astype(dtype) if values.dtype.kind == "c" else values


def random_pair(rng, shape, dtype):
    """One matrix in both libraries, from unsorted entries with repeats and zeros, and perhaps a full row."""
    count = int(rng.choice([0, 0.5, 4]) * max(shape)) if min(shape) else 0
    rows, columns = (rng.integers(0, max(extent, 1), count) for extent in shape)
    if count and rng.random() < 0.5:
        rows, columns = np.append(rows, np.full(shape[1], rows[0])), np.append(columns, np.arange(shape[1]))
    entries = whole_numbers(rng, len(rows), dtype), (rows, columns)
    return sparse.csr_array(entries, shape=shape), sp.csr_array(entries, shape=shape)


def assert_equal(ours, expected):
    assert isinstance(ours, sparse.csr_array) == sp.issparse(expected)
    if sp.issparse(expected):
        copy = ours.to_scipy()
        copy.check_format()
        assert copy.has_canonical_format
        np.testing.assert_array_equal(copy.toarray(), expected.toarray(), strict=True)
        ours, expected = ours.toarray(), expected.toarray()
    np.testing.assert_array_equal(np.asarray(ours), np.asarray(expected), strict=True)


@given(SEEDS, EXTENTS, EXTENTS, TYPES)
def test_every_way_of_making_a_matrix(seed, m, n, dtype):
    a, expected = random_pair(np.random.default_rng(seed), (m, n), dtype)
    for name in ["data", "indices", "indptr"]:
        np.testing.assert_array_equal(np.asarray(getattr(a, name)), getattr(expected, name))
    backwards = np.lexsort((-expected.indices, expected.tocoo().row))
    unsorted = expected.data[backwards], expected.indices[backwards], expected.indptr
    for source in [
        expected.toarray(),
        unsorted,
        a,
        sp.csc_matrix(expected),
        expected.tolil(),
        expected.todok(),
    ]:
        assert_equal(sparse.csr_array(source, shape=(m, n)), expected)
    assert_equal(pickle.loads(pickle.dumps(a)), expected)
    assert_equal(sparse.csr_array((m, n), dtype=dtype), sp.csr_array((m, n), dtype=dtype))


@given(SEEDS, EXTENTS, EXTENTS, TYPES, TYPES)
def test_arithmetic(seed, m, n, dtype, other_type):
    rng = np.random.default_rng(seed)
    (a, sa), (b, sb) = random_pair(rng, (m, n), dtype), random_pair(rng, (m, n), other_type)
    for function in [
        lambda a, b: a + b,
        lambda a, b: a - b,
        lambda a, b: a * b,
        lambda a, b: (-a).T.conj(),
        lambda a, b: 2 * a * np.float32(3),
        lambda a, b: a.real + b.imag,
        lambda a, b: b.toarray() - a,
        lambda a, b: sum([a, b]),
    ]:
        assert_equal(function(a, b), function(sa, sb))
    assert (a + b).nnz == (sa + sb).nnz
    assert_equal(a / 4, sa * 0.25)
    assert_equal(a + sb, sa + sb)
    for shape in [(n,), (m, 1), (m, n), (1, 1)]:
        dense = whole_numbers(rng, shape, other_type)
        assert_equal(dense * a, sp.csr_array(dense * sa.toarray()))


@given(SEEDS, EXTENTS, EXTENTS, EXTENTS, TYPES, TYPES)
def test_products(seed, m, k, n, dtype, other_type):
    rng = np.random.default_rng(seed)
    (a, sa), (b, sb) = random_pair(rng, (m, k), dtype), random_pair(rng, (k, n), other_type)
    assert_equal(a @ b, sa @ sb)
    assert (a @ b).nnz == (sa @ sb).nnz
    for shape in [(k,), (k, n), (k, 11)]:
        x = whole_numbers(rng, shape, other_type)
        assert_equal(a @ x, sa @ x)
        assert_equal(a @ ax.asarray(x)[::-1], sa @ x[::-1])
        assert_equal(x.T @ a.T, x.T @ sa.T)
        assert_equal(ax.asarray(x).T @ a.T, x.T @ sa.T)
    if m * n * k * k < 1e6 and sa.nnz and sb.nnz:
        assert_equal(sparse.kron(a, b), sp.kron(sa, sb, "csr"))


@given(SEEDS, EXTENTS.filter(bool), EXTENTS.filter(bool), TYPES, st.sampled_from([None, 0, 1, -1]))
def test_reductions_and_indexing(seed, m, n, dtype, axis):
    rng = np.random.default_rng(seed)
    a, expected = random_pair(rng, (m, n), dtype)
    dense = expected.toarray()
    assert_equal(a.sum(axis), dense.sum(axis))
    np.testing.assert_allclose(np.asarray(a.mean(axis)), dense.mean(axis), rtol=4 * np.finfo(dtype).eps)
    if dtype in FLOATS:
        assert_equal(a.min(axis), dense.min(axis))
        assert_equal(a.max(axis), dense.max(axis))
    for k in [0, 1, -3, n, -m - 5]:
        assert_equal(a.diagonal(k), dense.diagonal(k))
    rows, columns = rng.integers(-m, m, 5), rng.integers(-n, n, 5)
    for key in np.s_[1:-1,], np.s_[::-2, 1:], np.s_[rows, :], np.s_[..., columns], rng.random(m) < 0.5:
        assert_equal(a[key], sp.csr_array(dense[key]))
    for key in -1, (0, -1), (rows, columns), np.s_[:, 0], (rows[:, None], columns):
        assert_equal(a[key], dense[key])
    for ours, theirs in zip(a.nonzero(), dense.nonzero(), strict=True):
        assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize(
    ("diagonals", "options"),
    [
        ([1.0, -2.0, 1.0], {"offsets": [-1, 0, 1], "shape": (5, 4)}),
        ([[1.0, 0.0, 3.0], [4.0, 5.0]], {"offsets": [0, -1]}),
        ([1.0, 2.0, 3.0], {"offsets": 2}),
        ([1j, 2], {"dtype": np.complex64}),
        (np.arange(8.0).reshape(2, 4), {"offsets": (0, 1), "shape": (4, 4)}),
        ([2.5], {"shape": (3, 3)}),
    ],
)
def test_diagonals(diagonals, options):
    assert_equal(sparse.diags_array(diagonals, **options), sp.diags_array(diagonals, **options))


@pytest.mark.parametrize("k", [0, 2, -1, 7])
def test_eye(k):
    assert_equal(sparse.eye_array(3, 5, k=k, dtype=np.float32), sp.csr_array(np.eye(3, 5, k, np.float32)))


def test_repeated_entries_add_up_before_anything_else():
    assert abs(sparse.csr_array(([5, -3], ([0, 0], [1, 1])))).toarray().tolist() == [[0, 2]]


def test_a_stored_zero_and_an_empty_row():
    a = sparse.csr_array(([-2, 0, -1, -4], [0, 1, 0, 2], [0, 2, 2, 4]))
    assert (a.max(axis=1).tolist(), a.nnz, a.count_nonzero()) == ([0, 0, 0], 4, 3)
    a.eliminate_zeros()
    assert a.nnz == 3


def test_writing_to_the_values_changes_the_matrix_alone():
    a = sparse.csr_array([[1, 2], [0, 3]])
    before, turned, values = a.copy(), a.T, a.data
    a.data *= 2
    values[0] = 7
    assert a.T.toarray().tolist() == [[7, 0], [4, 6]]
    a.data[a.data == 4] = 5
    assert (a @ [1, 1]).tolist() == [12, 6]
    assert before.toarray().tolist() == turned.T.toarray().tolist() == [[1, 2], [0, 3]]
    with pytest.raises(ValueError, match="read-only"):
        a.indices[0] = 1


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: sparse.csr_array(([1, 2], ([0, 3], [0, 0])), shape=(3, 3)), IndexError, "position 1 is 3"),
        (lambda: sparse.csr_array(([1], ([0.5], [0]))), TypeError, "must be integers"),
        (lambda: sparse.csr_array(([1], [0])), TypeError, "a tuple must be"),
        (lambda: sparse.csr_array([1, 2]), ValueError, r"shape \(2,\)"),
        (lambda: sparse.csr_array([[1]], shape=(2, 2)), ValueError, "given as"),
        (lambda: sparse.csr_array([[1]], dtype=int), TypeError, "floating"),
        (lambda: sparse.eye_array(2) + 1, ValueError, "fill in"),
        (lambda: sparse.eye_array(2) == sparse.eye_array(2), TypeError, "compared"),
        (lambda: sparse.eye_array(2)[2], IndexError, "2"),
        (lambda: sparse.eye_array(2, format="csc"), ValueError, "only one"),
        (lambda: np.asarray(sparse.eye_array(2)), TypeError, "toarray"),
        (lambda: sparse.eye_array(10**14), MemoryError, "memory"),
    ],
)
def test_refusals(make, error, words):
    with pytest.raises(error, match=words):
        make()


@given(SEEDS, EXTENTS, EXTENTS, TYPES)
def test_files_in_both_directions(tmp_path_factory, seed, m, n, dtype):
    folder = tmp_path_factory.mktemp("files")
    a, expected = random_pair(np.random.default_rng(seed), (m, n), dtype)
    a, expected = a * 0.1, expected * 0.1
    wide = expected.astype(np.result_type(dtype, float))
    for name, read, right in [
        ("a.npz", sp.load_npz, expected),
        ("a.mtx", scipy.io.mmread, wide),
        ("a.mtx.gz", scipy.io.mmread, wide),
        ("a.mat", lambda path: scipy.io.loadmat(path)["A"], wide),
    ]:
        sparse.save(folder / name, a)
        assert_equal(sparse.load(folder / name), right)
        assert_equal(sparse.load(folder / name, dtype=dtype), expected)
        assert_equal(ax.load(folder / name), right.toarray())
        assert_equal(sparse.csr_array(read(folder / name)), right)
    for options in [{"do_compression": True}, {"format": "4"}]:
        scipy.io.savemat(folder / "b.mat", {"a": wide, "other": np.eye(2)}, **options)
        assert_equal(sparse.load(folder / "b.mat:a"), wide)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("kind", [sp.csr_array, sp.csr_matrix])
def test_scipys_archives(tmp_path, format, kind):
    expected = sp.kron(random_pair(np.random.default_rng(4), (7, 5), "float64")[1], np.ones((2, 2)), "csr")
    assert expected.nnz > 0
    sp.save_npz(tmp_path / "a.npz", kind(expected).asformat(format))
    assert_equal(sparse.load(tmp_path / "a.npz"), expected)


@pytest.mark.parametrize("format", FORMATS)
def test_damaged_archives_are_refused(tmp_path, format):
    sp.save_npz(tmp_path / "a.npz", sp.csr_array(np.triu(np.ones((4, 4)))).asformat(format))
    members = dict(np.load(tmp_path / "a.npz"))
    for name in members.keys() - {"_is_array", "format"}:
        for damaged in [members[name][:-1], members[name][None, None], members[name].astype("S3")]:
            np.savez(tmp_path / "b.npz", **members | {name: damaged})
            with pytest.raises(ax.FileError, match=r"b\.npz"):
                sparse.load(tmp_path / "b.npz")


@pytest.mark.parametrize("name", ["a.mtx", "a.npz", "a.mat"])
def test_offsets_beyond_32_bits(tmp_path, name):
    sparse.save(tmp_path / name, sparse.csr_array(([7.0], ([59999], [49998])), shape=(60000, 50000)).T)
    a = sparse.load(tmp_path / name)
    assert (a.shape, a.nnz, float(a[49998, 59999])) == ((50000, 60000), 1, 7)
    with pytest.raises(ax.FileError, match=r"22\.4 GiB.*sparse\.load"):
        ax.load(tmp_path / name, max_bytes=2**30)


def test_public_files_read_as_they_do_dense():
    if "AMBIDEX_TEST_DATA" not in os.environ:
        pytest.skip("AMBIDEX_TEST_DATA is not set")
    root = Path(os.environ["AMBIDEX_TEST_DATA"])
    paths = [*root.glob("**/*.mtx"), *root.glob("formats/**/testsparse*.mat")]
    paths += [
        f"{path}:sparse_{name}"
        for path in root.glob("**/*_sparse.mat")
        for name in ["complex", "logical", "zeros"]
    ]
    assert len(paths) > 20
    for path in paths:
        try:
            dense = np.asarray(ax.load(path))
        except ax.FileError:
            with pytest.raises(ax.FileError):
                sparse.load(path)
        else:
            np.testing.assert_array_equal(
                np.asarray(sparse.load(path).toarray()),
                dense.reshape(len(dense), -1) if dense.ndim == 1 else dense,
            )


def test_gzip_of_a_symmetric_file(tmp_path):
    text = b"%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n"
    (tmp_path / "a.mtx.gz").write_bytes(gzip.compress(text))
    assert sparse.load(tmp_path / "a.mtx.gz").toarray().tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1]]
