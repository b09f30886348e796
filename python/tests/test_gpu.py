"""What needs a real GPU: pins, and sharing its memory with CuPy and PyTorch."""

import numpy as np
import pytest

import ambidex as ax
from support import assert_same

pytestmark = pytest.mark.usefixtures("gpu")

SIZE = 1 << 22
SPIN_CYCLES = 200_000_000  # About a tenth of a second.


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def slow_twos():
    """Twos, with enough work still queued before them that a consumer which did not wait would miss them."""
    matrix = ax.eye(4096)
    for _ in range(8):
        matrix = matrix @ matrix
    return ax.sum(matrix, axis=0)[:, None] + ax.ones(SIZE // 4096)


def test_a_pin_decides_where_results_lie():
    x = ax.asarray(np.arange(8.0)) + 1
    assert (x.location, x.__dlpack_device__()) == ("gpu", (2, 0))
    with ax.use("cpu"):
        y = x * 2
        assert (y.location, y.__dlpack_device__()) == ("cpu", (1, 0))
    assert_same(y, np.arange(2.0, 17, 2))


def test_cupy_memory_is_shared(cupy):
    theirs = cupy.arange(12.0).reshape(3, 4)
    ours = ax.from_dlpack(theirs.T)
    assert cupy.from_dlpack(ours).data.ptr == theirs.data.ptr
    ours[1] = -1
    theirs[0, 0] = 50
    assert_same(ours + 0, cupy.asnumpy(theirs).T)
    assert theirs[:, 1].tolist() == [-1, -1, -1]


def test_torch_memory_is_shared(torch):
    theirs = torch.arange(6, device="cuda")
    ours = ax.from_dlpack(theirs)
    assert torch.from_dlpack(ours).data_ptr() == theirs.data_ptr()
    ours += 1
    theirs *= 2
    assert ours.tolist() == theirs.tolist() == [2, 4, 6, 8, 10, 12]


def test_our_memory_is_shared_with_both(cupy, torch):
    ours = ax.arange(6.0) * 2
    in_cupy, in_torch = cupy.from_dlpack(ours), torch.from_dlpack(ours[2:])
    assert in_torch.data_ptr() == in_cupy.data.ptr + 16
    in_torch[0] = -1
    ours[0] = 7
    assert ours.tolist() == in_cupy.tolist() == [7, 2, -1, 6, 8, 10]
    del ours
    assert in_torch.tolist() == [-1, 6, 8, 10]


def test_asarray_copies_gpu_memory(cupy):
    theirs = cupy.ones(5, cupy.float32)
    ours = ax.asarray(theirs)
    theirs[0] = 2
    assert_same(ours, np.ones(5, np.float32))


def test_gpu_memory_reaches_the_host_only_as_a_copy(cupy):
    ours = ax.from_dlpack(cupy.arange(3))
    assert np.asarray(ours).tolist() == np.from_dlpack(ours, device="cpu").tolist() == [0, 1, 2]
    with pytest.raises(BufferError):
        np.from_dlpack(ours, device="cpu", copy=False)


def test_import_waits_for_the_producers_stream(torch):
    theirs = torch.zeros(SIZE, device="cuda")
    for round_number in (1, 2):  # The first round also compiles, which would hide a race.
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda.synchronize()
            torch.cuda._sleep(SPIN_CYCLES)
            theirs += 1
            assert float(ax.min(ax.from_dlpack(theirs))) == round_number


def test_export_makes_the_consumers_stream_wait(cupy, torch):
    for _ in range(2):
        with cupy.cuda.Stream(non_blocking=True):
            assert bool((cupy.from_dlpack(slow_twos()) == 2).all())
        with torch.cuda.stream(torch.cuda.Stream()):
            assert bool((torch.from_dlpack(slow_twos() + 1) == 3).all())
        assert bool((torch.from_dlpack(slow_twos() + 2) == 4).all())


def test_work_on_lent_memory_follows_the_default_stream(torch):
    ours = ax.zeros(SIZE)
    theirs = torch.from_dlpack(ours)
    for round_number in (1, 2):
        torch.cuda._sleep(SPIN_CYCLES)
        theirs += 1
        assert float(ax.min(ours)) == round_number
