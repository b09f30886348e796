"""A forked child must find every lock free, whatever other threads were doing."""

import hdf5storage
import numpy as np
import pytest

from processes import output_of

FORKS = 20


@pytest.mark.parametrize(
    ("busy", "in_child"),
    [
        ("x[:] += 1", "float(ax.sum(x)) == float(x[0]) * x.size"),
        ("small[0] = 2", "float(ax.sum(small[1:])) == 9"),
        ("np.asarray(x)", "float(ax.sum(x)) == x.size"),
        ("ax.eval(rng.gamma(x))", "0 <= float(rng.random()) < 1"),
        ("ax.linalg.inv(hilbert)", "ax.linalg.inv(hilbert).shape == (14, 14)"),
        ("ax.eval(batch @ batch)", "float(ax.max(batch @ batch)) == 40"),
        ("ax.fft.rfft(x)", "abs(complex(ax.fft.rfft(x)[0]) - x.size) < 1e-6"),
        ("ax.load(path)", "ax.load(path).tolist() == [[1, 2]]"),
    ],
    ids=["write", "tiny write", "export", "generator", "warning", "blas", "fftw", "hdf5"],
)
def test_fork_while_another_thread_is_busy(tmp_path, busy, in_child):
    path = str(tmp_path / "a.mat")
    hdf5storage.savemat(path, {"a": np.array([[1.0, 2.0]])})
    statuses = output_of(f"""
        import sys, time, warnings
        warnings.simplefilter("ignore")
        sys.setswitchinterval(1e-4)
        x, small, batch, path = ax.ones(100_000), ax.ones(10), ax.ones((50, 40, 40)), {path!r}
        hilbert = 1 / (ax.arange(14.0)[:, None] + ax.arange(14.0) + 1)
        rng = ax.random.default_rng(1)
        def work():
            while True:
                {busy}
        threading.Thread(target=work, daemon=True).start()
        for _ in range({FORKS}):
            time.sleep(0.002)
            if os.fork() == 0:
                signal.alarm(20)
                os._exit(0 if {in_child} else 1)
            print(status := os.wait()[1], flush=True)
            if status != 0:
                break
        os._exit(0)
    """)
    assert statuses == ["0"] * FORKS
