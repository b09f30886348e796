"""Errors, threads, signals, fork and memory."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ambidex as ax
from processes import output_of, run_script


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ax.ones((3, 4)) @ ax.ones((5, 2)), ValueError, r"matmul.*\(3, 4\) and \(5, 2\)"),
        (lambda: ax.sum(ax.ones(3), axis=1), np.exceptions.AxisError, "sum: axis 1"),
        (lambda: ax.ones(3, dtype=ax.int8) + 300, OverflowError, "300"),
        (lambda: ax.ones(3) & 1, TypeError, "float64"),
        (lambda: ax.ones(3) + "1", TypeError, "unsupported operand"),
        (lambda: ax.zeros(2.5), TypeError, "integer"),
        (lambda: ax.zeros(-1), ValueError, "negative"),
        (lambda: ax.zeros(3, dtype="float16"), TypeError, "float16"),
        (lambda: ax.zeros(3, device="cuda"), ValueError, "ambidex.use"),
        (lambda: ax.arange("3"), TypeError, "a number"),
        (lambda: ax.use("tpu").__enter__(), ValueError, "tpu"),
        (lambda: ax.eval([1]), TypeError, "list"),
        (lambda: ax.reshape(ax.ones((2, 3)).T, -1, copy=False), ValueError, "copy=False"),
        (lambda: ax.searchsorted([1], 1, side="up"), ValueError, "up"),
        (lambda: bool(ax.ones(2)), ValueError, "ambiguous"),
        (lambda: float(ax.ones(2)), TypeError, "0-d"),
        (lambda: float(ax.asarray(1j)), TypeError, "complex"),
        (lambda: int(ax.asarray(np.nan)), ValueError, "NaN"),
        (lambda: [0][ax.asarray(0.0)], TypeError, "float64"),
        (lambda: list(ax.asarray(1)), TypeError, "0-d"),
        (lambda: hash(ax.ones(1)), TypeError, "unhashable"),
        (lambda: ax.eval(ax.zeros(2**55)), MemoryError, "bytes"),
        (lambda: ax.Array.__new__(ax.Array) + 1, TypeError, "never initialised"),
    ],
)
def test_errors_are_the_ones_that_numpy_users_expect(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_arrays_convert_and_print():
    x = ax.asarray([[1.5, 2], [3, 4]], dtype=ax.float32)
    assert repr(x) == "Array([[1.5  2.]\n       [ 3.  4.]], dtype=float32)"
    assert repr(ax.zeros((0, 2))) == "Array([], shape=(0, 2), dtype=float64)"
    assert f"{x[0, 0]:.2f} {x[1]}" == "1.50 [3. 4.]"
    assert (int(x[0, 0]), complex(x[0, 1]), x[1:, 1:].item(), len(x), x.size, x.ndim) == (1, 2, 4, 2, 4, 2)
    assert int(ax.asarray(2**64 - 1)) == 2**64 - 1
    assert (3 in x, 5 in x, x == "text") == (True, False, False)
    assert ax.ones(1) / 10**30 == 1 / 1e30
    assert ax.zeros(ax.asarray([2, 1])).shape == (2, 1)


@pytest.mark.parametrize("show", [repr, str, format, "{!s:>9}".format])
def test_printing_computes_only_what_it_shows(show):
    side = ax.arange(10**6)
    assert show(ax.ones((10**6, 10**6))).count("1.") == 36
    assert "999999999999]]" in show(side[:, None] * 10**6 + side)
    assert "[[999999999999" in show((side[:, None] * 10**6 + side)[::-1, ::-1])
    assert show(ax.ones((2,) * 40)).count("1.") == 2**15


def test_pins_nest_and_belong_to_one_thread():
    outer = ax.current_device()
    with ax.use("cpu"), ThreadPoolExecutor(1) as pool:
        with ax.use("auto"):
            assert ax.current_device() == "auto"
        assert (ax.current_device(), pool.submit(ax.current_device).result()) == ("cpu", outer)
    assert ax.current_device() == outer


def test_info_says_why_there_is_no_gpu():
    machine = ax.info()
    assert machine.version == ax.__version__
    assert (machine.gpu is not None) == ax.gpu_available() == (machine.no_gpu_reason == "")
    if machine.gpu is None:
        with pytest.raises(ax.DeviceError), ax.use("gpu"):
            pass


def test_a_senseless_setting_stops_the_import():
    assert "AMBIDEX_THREADS" in run_script("", AMBIDEX_THREADS="many").stderr


def test_ctrl_c_stops_long_work_while_other_threads_run():
    """The timer is a Python thread, so it fires only if the GIL is free."""
    assert output_of("""
        # A process that a shell started in the background inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        x = ax.arange(4e6) + 1
        endless = ax.sum(ax.sin(x[:, None] * x))
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            float(endless)
        except KeyboardInterrupt:
            print(int(ax.sum(x)))
    """) == ["8000002000000"]


def test_a_signal_handlers_own_exception_comes_through():
    assert output_of("""
        def stop(*_):
            raise TimeoutError(float(ax.sum(ax.arange(5000.0))))
        signal.signal(signal.SIGALRM, stop)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        x = ax.arange(4e6)
        try:
            float(ax.sum(ax.sin(x[:, None] * x)))
        except TimeoutError as error:
            print(error)
    """) == ["12497500.0"]


def test_threads_multiply_their_own_matrices():
    def only_own_values(k):
        return all(bool(ax.all(ax.full((90, 90), float(k)) @ ax.eye(90) == k)) for _ in range(20))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(only_own_values, range(8)))


@pytest.mark.parametrize("borrowed", [False, True])
def test_threads_write_their_own_rows_of_one_array(borrowed):
    memory = np.zeros((4, 3000))
    x = ax.asarray(memory, copy=not borrowed)

    def count(row):
        for _ in range(100):
            x[row] += 1
            ax.eval(ax.sum(x))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(4)))
    assert bool(ax.all(x == 100))
    assert (memory == 100).all() == borrowed


def test_fork_and_exit_while_another_thread_computes():
    assert (
        output_of("""
        def work():
            while True:
                float(ax.sum(ax.exp(ax.from_dlpack(np.ones(200_000)))))
        threading.Thread(target=work, daemon=True).start()
        for _ in range(5):
            total = int(ax.sum(ax.ones(1_000_000)))
            if os.fork() == 0:
                os._exit(0 if int(ax.sum(ax.ones(1_000_000))) == total == 1_000_000 else 1)
            print(os.wait()[1])
    """)
        == ["0"] * 5
    )


def test_fused_work_needs_no_memory_beyond_its_inputs_and_result():
    """The peak is counted in arrays of the inputs' size. The pairwise matrix would be 24 of them."""
    chain, pairwise = output_of("""
        def peak():
            with open("/proc/self/status") as status:
                return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 2**16
        x, y, z = (ax.linspace(0, k, 2**23) for k in (1, 2, 3))
        ax.eval(x, y, z)
        start = peak()
        result = np.asarray(2 * x + y * ax.exp(-(z**2)) - ax.sqrt(ax.abs(x * y)))
        print(round(peak() - start))
        ax.eval(ax.sum(ax.abs(x[:20_000, None] - y[None, :10_000]), axis=1))
        print(round(peak() - start))
    """)
    assert (chain, pairwise) == ("1", "1")


def test_a_long_loop_needs_no_eval():
    v, x = ax.zeros(2000), ax.zeros(2000)
    for _ in range(5000):
        v += ax.full(2000, 2.0)
        x += v
    assert (float(v[0]), float(x[-1])) == (10_000, 25_005_000)


def test_writing_to_an_element_does_not_move_the_array():
    with ax.use("cpu"):
        x = ax.asarray(np.zeros(100_000))
        views = [x[:10], x[::2]]
        element = x[0]
        start = np.asarray(x).ctypes.data
        x[5] = 1
        views[0] += 1
        x[20:] = x[20:] * 2
        assert (np.asarray(x).ctypes.data, float(element)) == (start, 0)
