"""Every numeric array that SciPy or hdf5storage reads back from a .mat file, we read."""

import gzip
import warnings
from pathlib import Path

import h5py
import hdf5storage
import numpy as np
import pytest
import scipy.io
import scipy.sparse

import ambidex as ax
from support import ALL, assert_same

MATRIX = np.arange(6).reshape(2, 3)
DENSE = {dtype: MATRIX.astype(dtype) for dtype in ALL} | {
    "big_endian": MATRIX.astype(">f8"),
    "infinite": np.array([[complex(1, np.inf), complex(np.nan, -0.0)]]),
    "exact": np.array([[2**63 - 1, -(2**53) - 1]]),
    "one": np.ones((1, 1)),
    "cube": np.arange(24.0).reshape(2, 3, 4),
    "large": np.arange(1e4).reshape(50, 200),
    "empty": np.zeros((0, 0)),
    "no_rows": np.zeros((0, 3), np.int32),
    "no_columns": np.zeros((2, 3, 0), bool),
}
SPARSE = {dtype: scipy.sparse.csc_array(MATRIX.astype(dtype)) for dtype in ALL} | {
    "empty": scipy.sparse.csc_array((0, 0)),
    "no_rows": scipy.sparse.csc_array((0, 3)),
    "no_columns": scipy.sparse.csc_array((3, 0)),
    "zeros": scipy.sparse.csc_array((3, 4)),
    "complex_zeros": scipy.sparse.csc_array((3, 4), dtype=complex),
    "logical_zeros": scipy.sparse.csc_array((3, 4), dtype=bool),
    "repeated": scipy.sparse.csc_array(([5.0, -3.0], [0, 0], [0, 0, 2]), shape=(2, 2)),
}
SCIPY_SAMPLES = sorted((Path(scipy.io.__file__).parent / "matlab" / "tests" / "data").glob("*.mat"))


def assert_reads_as_scipy(path):
    """Returns how many arrays it compared. SciPy gives the stored type, and we the class."""
    count = 0
    with warnings.catch_warnings(action="ignore"):
        variables = scipy.io.loadmat(path)
    for name, value in variables.items():
        expected = value.toarray() if scipy.sparse.issparse(value) else np.asarray(value)
        if not name.startswith("__") and expected.dtype.kind in "biufc":
            actual = np.asarray(ax.load(f"{path}:{name}"))
            assert actual.shape == expected.shape, (path, name)
            np.testing.assert_array_equal(actual, expected, f"{path}:{name}")
            count += 1
    return count


@pytest.mark.parametrize("compressed", [False, True])
def test_scipys_dense_arrays_keep_their_types(tmp_path, compressed):
    scipy.io.savemat(tmp_path / "a.mat", DENSE, do_compression=compressed)
    for name, values in DENSE.items():
        assert_same(ax.load(f"{tmp_path}/a.mat:{name}"), values.astype(values.dtype.name))


@pytest.mark.parametrize("options", [{"format": "4"}, {}, {"do_compression": True}], ids=str)
def test_scipys_matrices_of_each_version(tmp_path, options):
    arrays = {f"sparse_{name}": values for name, values in SPARSE.items()}
    arrays |= {name: values for name, values in DENSE.items() if values.ndim == 2 and name != "infinite"}
    scipy.io.savemat(tmp_path / "a.mat", arrays, **options)
    assert assert_reads_as_scipy(tmp_path / "a.mat") == len(arrays)


@pytest.mark.skipif(not SCIPY_SAMPLES, reason="this SciPy was installed without its tests")
def test_the_samples_that_scipy_collected_from_many_writers():
    count = 0
    for path in SCIPY_SAMPLES:
        try:
            with warnings.catch_warnings(action="ignore"):
                scipy.io.loadmat(path)
        except Exception:  # Some are damaged on purpose.
            continue
        count += assert_reads_as_scipy(path)
    assert count > 40


@pytest.mark.parametrize("values", [[[True, True]], [[False, True], [False, False]], [[False]]])
def test_octaves_sparse_logical_matrices_have_a_dense_class(tmp_path, values):
    path = tmp_path / "a.mat"
    scipy.io.savemat(path, {"a": scipy.sparse.csc_array(np.array(values))})
    contents = bytearray(path.read_bytes())
    class_byte, sparse_class, uint8_class = 144, 5, 9
    assert contents[class_byte] == sparse_class
    contents[class_byte] = uint8_class
    path.write_bytes(contents)
    assert_same(ax.load(path), np.array(values))


def test_the_last_variable_of_a_name_counts(tmp_path):
    with open(tmp_path / "a.mat", "wb") as file:
        scipy.io.savemat(file, {"a": 1.0})
        scipy.io.savemat(file, {"a": 2.0})
    assert ax.load(tmp_path / "a.mat").tolist() == [[2]]


@pytest.mark.parametrize(
    "options", [{}, {"store_python_metadata": False}, {"matlab_compatible": False}], ids=str
)
def test_hdf5storages_arrays(tmp_path, options):
    hdf5storage.savemat(str(tmp_path / "a.mat"), DENSE | {"text": "words", "fields": {"x": 1.0}}, **options)
    for name, values in DENSE.items():
        assert_same(ax.load(f"{tmp_path}/a.mat:{name}"), values.astype(values.dtype.name))
    for name, kind in [("text", "text"), ("fields", "a struct")]:
        with pytest.raises(ax.FileError, match=f"it is {kind}"):
            ax.load(f"{tmp_path}/a.mat:{name}")


def test_version_7_3_may_be_gzipped(tmp_path):
    hdf5storage.savemat(str(tmp_path / "a.mat"), {"a": DENSE["cube"]})
    (tmp_path / "a.mat.gz").write_bytes(gzip.compress((tmp_path / "a.mat").read_bytes()))
    assert_same(ax.load(tmp_path / "a.mat.gz"), DENSE["cube"])


def test_version_7_3_must_hold_what_its_shape_declares(tmp_path):
    path = tmp_path / "a.mat"
    hdf5storage.savemat(str(path), {"a": np.ones((7, 13))}, store_python_metadata=False)
    extents, larger = (np.array([13, rows], "<u8").tobytes() for rows in (7, 700))
    path.write_bytes(path.read_bytes().replace(extents, larger))
    with pytest.raises(ax.FileError, match="but holds 728 bytes"):
        ax.load(path)


def test_version_7_3_as_scripts_write_it_with_h5py(tmp_path):
    path = str(tmp_path / "a.mat")
    hdf5storage.savemat(path, {"first": 1.0})
    with h5py.File(path, "r+") as file:
        file["complex"] = (MATRIX * 1j).T
        file["outside"] = h5py.ExternalLink("other.h5", "/a")
        for name, starts, rows in [
            ("sparse", [0, 0, 2], [0, 0]),
            ("zeros", [0, 0, 0], []),
            ("bad", [0, 1], [3]),
        ]:
            group = file.create_group(name)
            group.attrs["MATLAB_sparse"] = 3
            group["jc"] = starts
            if rows:
                group["ir"], group["data"] = rows, [5.0, -3.0]
        for name in ["complex", "sparse", "zeros", "bad"]:
            file[name].attrs["MATLAB_class"] = "double"
    assert_same(ax.load(f"{path}:complex"), MATRIX * 1j)
    assert ax.load(f"{path}:sparse").tolist() == [[0, 2], [0, 0], [0, 0]]
    assert_same(ax.load(f"{path}:zeros"), np.zeros((3, 2)))
    for name, words in [("bad", "sparse indices"), ("outside", "no array named")]:
        with pytest.raises(ax.FileError, match=words):
            ax.load(f"{path}:{name}")
