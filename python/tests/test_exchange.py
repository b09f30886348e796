"""Memory on its way to and from NumPy, DLPack and pickles."""

import array
import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from hypothesis import given

import ambidex as ax
from support import assert_same, samples


def address(values):
    return values.__array_interface__["data"][0]


def shared_with_numpy(x):
    return np.from_dlpack(x, device="cpu")


@pytest.mark.parametrize(
    "source",
    [
        True,
        3,
        2**63,
        2.5,
        1j,
        [],
        [[1, 2], [3, 4.5]],
        range(3),
        np.float32(2),
        array.array("h", [1, -2]),
        np.arange(6.0).reshape(2, 3).T,
        np.arange(9)[::-2],
        np.broadcast_to(np.arange(3), (2, 3)),
        np.frombuffer(bytes(range(17)), np.int32, 4, 1),
        np.ones(3, "i1,f8")["f1"],
        np.ones(3, "f8,c16")["f1"],
    ],
    ids=lambda source: type(source).__name__,
)
def test_asarray_reads_what_numpy_reads(source):
    assert_same(ax.asarray(source), np.asarray(source))
    assert_same(ax.asarray(source, dtype=ax.complex128), np.asarray(source, np.complex128))


def test_asarray_converts_foreign_types():
    assert_same(ax.asarray(np.arange(3, dtype=">i4")), np.arange(3, dtype=np.int32))
    assert_same(ax.asarray(np.ones(2, np.float16), dtype=ax.float32), np.ones(2, np.float32))
    assert_same(ax.asarray([ax.asarray(1), ax.asarray(2)]), np.array([1, 2]))
    assert int(ax.sum(np.array([0, 2, 255], np.uint8).view(bool))) == 2


@pytest.mark.parametrize(
    ("source", "error"),
    [(["a"], TypeError), (None, TypeError), (np.ones(2, np.float16), TypeError), ([[1], [2, 3]], ValueError)],
)
def test_asarray_refuses_what_is_no_array(source, error):
    with pytest.raises(error):
        ax.asarray(source)


def test_asarray_copies_unless_told_to_share():
    source = np.zeros(5000)
    copied, shared = ax.asarray(source), ax.asarray(source, copy=False)
    before = shared + 1
    source[0] = 5
    shared[1] = 7
    assert (float(copied[0]), float(shared[0]), float(before[0]), source[1]) == (0, 5, 1, 7)
    assert ax.asarray(copied) is copied
    ax.asarray(copied, copy=True)[0] = 1
    assert float(copied[0]) == 0
    for arguments in [([1, 2],), (source, ax.float32), (source.astype(">f8"),)]:
        with pytest.raises(ValueError, match="copy"):
            ax.asarray(*arguments, copy=False)


def test_numpy_gets_a_read_only_snapshot_without_a_copy():
    x = ax.arange(5000.0) + 1
    first = np.asarray(x)
    assert address(np.asarray(x)) == address(first)
    assert not first.flags.writeable
    x[0] = -1
    writable = np.array(x)
    writable[1] = -2
    assert (first[0], float(x[0]), float(x[1])) == (1, -1, 2)
    assert np.asarray(x, dtype=np.int8).dtype == np.int8


@given(samples())
def test_dlpack_and_pickles_keep_everything(x):
    assert_same(ax.from_dlpack(shared_with_numpy(x.ax)), x.np)
    assert_same(ax.from_dlpack(np.from_dlpack(x.ax, device="cpu", copy=True), copy=True), x.np)
    assert_same(pickle.loads(pickle.dumps(x.ax)), x.np)
    assert_same(copy.deepcopy(x.ax), x.np)
    np.testing.assert_array_equal(np.array(x.ax.tolist(), x.np.dtype).reshape(x.np.shape), x.np)


def test_a_pickle_names_only_public_functions():
    assert b"_core" not in pickle.dumps(ax.ones(2)).replace(b"numpy._core", b"")
    assert ax.ones(2).__reduce__()[0].__module__ == "ambidex"


def test_dlpack_shares_a_view_both_ways():
    x = ax.zeros((3, 2000))
    twin = x + 0
    column = shared_with_numpy(x[:, 1])
    column[2] = 5
    held = np.asarray(x)
    x += 1
    x[x > 5] = 9
    again = shared_with_numpy(x)
    again[0, 1] = 4
    assert column.tolist() == held[:, 1].tolist() == x[:, 1].tolist() == [4, 1, 9]
    assert not bool(ax.any(twin))


@pytest.mark.parametrize(
    "function",
    [
        ax.positive,
        ax.real,
        ax.clip,
        ax.floor,
        lambda x: x**1,
        lambda x: x.astype(x.dtype),
        lambda x: ax.tile(x, 1),
        lambda x: ax.sum(x, axis=()),
        lambda x: ax.meshgrid(x)[0],
    ],
)
def test_results_never_alias_shared_memory(function):
    source = np.arange(3)
    shared = ax.from_dlpack(source)
    result = function(shared)
    shared[0] = 7
    source[1] = 8
    assert (result.tolist(), source.tolist()) == ([0, 1, 2], [7, 8, 2])


def test_shared_memory_can_index_itself():
    source = np.array([1, 2, 0])
    shared = ax.from_dlpack(source)
    shared[shared] = shared[::-1]
    assert source.tolist() == [1, 0, 2]


def test_memory_that_cannot_take_a_write_refuses_it():
    frozen = np.zeros(3)
    frozen.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        ax.from_dlpack(frozen)[0] = 1
    assert not shared_with_numpy(ax.from_dlpack(frozen)).flags.writeable
    with pytest.raises(ValueError, match="overlap"):
        ax.from_dlpack(np.lib.stride_tricks.as_strided(np.zeros(3), (2, 2), (8, 8)))[0, 0] = 1
    with pytest.raises(BufferError):
        ax.broadcast_to(ax.ones(1), (3,)).__dlpack__(copy=False)
    with pytest.raises(BufferError, match="16 bits"):
        ax.from_dlpack(np.zeros(2, np.float16))


def test_an_owner_lives_as_long_as_its_memory_is_used():
    source = np.arange(4.0)
    watcher = weakref.ref(source)
    view = ax.from_dlpack(source)[1:]
    del source
    gc.collect()
    assert view.tolist() == [1, 2, 3]
    del view
    assert watcher() is None
