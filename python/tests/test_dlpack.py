"""The clauses of the array API standard on DLPack's flags, copies and devices."""

import ctypes

import numpy as np
import pytest

import ambidex as ax
from support import assert_same

CPU, CUDA, CUDA_HOST, ROCM, CUDA_MANAGED = 1, 2, 3, 10, 13
READ_ONLY, IS_COPIED = 1, 2


def flags_of(x, **arguments):
    capsule = x.__dlpack__(max_version=(1, 0), **arguments)
    signature = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_uint64), ctypes.py_object, ctypes.c_char_p)
    words = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return words[3]  # After the version, the context and the deleter.


class Producer:
    """Claims to hold its values on some device, and records what it is asked."""

    def __init__(self, device=(CPU, 0), can_copy=True):
        self.values, self.device, self.can_copy, self.requests = np.arange(3.0), device, can_copy, []

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        self.requests.append((dl_device, copy))
        must_move = self.device[0] != CPU
        if (must_move and (dl_device != (CPU, 0) or copy is False)) or (copy and not self.can_copy):
            raise BufferError("the producer refuses")
        return self.values.__dlpack__(max_version=max_version, copy=copy or must_move)


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()


def test_the_flags_say_whether_memory_was_copied():
    x = ax.arange(6.0)
    assert flags_of(x) == flags_of(x, copy=False) == flags_of(x[::-1], copy=False) == 0
    assert flags_of(x, copy=True) == flags_of(x[::-1]) == IS_COPIED
    assert flags_of(ax.broadcast_to(x, (2, 6))) == READ_ONLY
    assert flags_of(ax.broadcast_to(x, (2, 6)), copy=True) == IS_COPIED


def test_a_copy_to_the_other_device_is_flagged(gpu):
    on_host = ax.from_dlpack(np.arange(3.0))
    assert flags_of(on_host, dl_device=(CUDA, 0)) == IS_COPIED
    with pytest.raises(BufferError):
        on_host.__dlpack__(dl_device=(CUDA, 0), copy=False)


@pytest.mark.parametrize("key", [np.s_[::-1], np.s_[:, ::-2], np.s_[1::-1, 1]])
@pytest.mark.parametrize("make", [ax.asarray, ax.from_dlpack])
def test_negative_strides_are_copied_unless_that_is_forbidden(key, make):
    values = np.arange(12.0).reshape(3, 4)
    x = make(values.copy())
    copied = np.from_dlpack(x[key], device="cpu")
    assert min(copied.strides) > 0
    shared = np.from_dlpack(x[key], device="cpu", copy=False)
    assert min(shared.strides) < 0
    shared[...] = -1
    assert copied.tolist() == values[key].tolist()
    assert bool(ax.all(x[key] == -1))


def test_a_reversed_axis_of_one_element_is_still_shared():
    x = ax.zeros((1, 3))
    shared = np.from_dlpack(x[::-1], device="cpu")
    shared[0, 1] = 5
    assert min(shared.strides) >= 0
    assert x.tolist() == [[0, 5, 0]]


@pytest.mark.parametrize(
    "device", [(CPU, 1), (CUDA, 1), (CUDA_HOST, 0), (ROCM, 0), (CUDA_MANAGED, 0), (99, 0)]
)
def test_a_device_that_we_cannot_give_is_a_buffer_error(device):
    with pytest.raises(BufferError, match=rf"\({device[0]}, {device[1]}\)"):
        ax.ones(3).__dlpack__(dl_device=device)


@pytest.mark.skipif(ax.gpu_available(), reason="there is a GPU")
def test_cuda_memory_without_a_gpu_is_a_buffer_error():
    with pytest.raises(BufferError, match="no GPU"):
        ax.ones(3).__dlpack__(dl_device=(CUDA, 0))


@pytest.mark.parametrize("copy", [None, False, True])
def test_the_producer_is_told_whether_to_copy(copy):
    producers = [Producer(), OldProducer(), Producer(can_copy=False)]
    for producer in producers:
        x = ax.from_dlpack(producer, copy=copy)
        producer.values[0] = 7
        assert x.tolist() == [0 if copy else 7, 1, 2]
    assert producers[0].requests == [(None, copy)]


@pytest.mark.parametrize("device", [(ROCM, 0), (CUDA, 1)])
def test_memory_beyond_our_reach_is_asked_for_on_the_host(device):
    producer = Producer(device)
    assert_same(ax.from_dlpack(producer), producer.values)
    assert producer.requests == [((CPU, 0), None)]
    with pytest.raises(BufferError):
        ax.from_dlpack(producer, copy=False)
