"""OpenBLAS and FFTW at their limits: many threads, little address space, and a host that uses them too."""

import ctypes.util

import pytest

from processes import output_of

LEAVE_ROOM = """
import resource
def leave_room(mebibytes):
    with open("/proc/self/status") as status:
        used = next(int(line.split()[1]) for line in status if line.startswith("VmSize")) << 10
    resource.setrlimit(resource.RLIMIT_AS, (used + (mebibytes << 20), resource.RLIM_INFINITY))
def lift_limit():
    resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
"""


def test_more_threads_than_openblas_has_buffers():
    program = """
        lower = ax.broadcast_to(ax.tril(ax.ones((48, 48))), (4000, 48, 48)).copy()
        print(bool(ax.all(ax.linalg.solve_triangular(lower, lower, upper=False) == ax.eye(48))))
    """
    assert output_of(program, AMBIDEX_THREADS="192") == ["True"]


@pytest.mark.parametrize(
    ("prepare", "check"),
    [
        ("x = 2 * ax.eye(300)", "ax.all(ax.linalg.inv(x) @ x == ax.eye(300))"),
        ("x = ax.ones((400, 40, 40))", "ax.all(x @ x == 40)"),
        ("x = ax.ones((200, 1, 1)) * ax.eye(48) * 4", "ax.all(ax.linalg.cholesky(x) == x / 2)"),
        ("x = ax.eye(200)", "ax.all(ax.abs(ax.linalg.svdvals(x) - 1) < 1e-12)"),
        ("x = ax.ones(500_009)", "abs(complex(ax.fft.rfft(x)[0]) / x.size - 1) < 1e-12"),
        ("x = ax.ones((8, 100_003)) + 0j", "abs(complex(ax.fft.fft(x)[7, 0]) / 100_003 - 1) < 1e-12"),
        ("x = ax.ones((100_003, 8)) + 0j", "abs(complex(ax.fft.fftn(x)[0, 0]) / x.size - 1) < 1e-12"),
    ],
    ids=["inv", "batch of products", "batch of factors", "svd", "prime length", "rows", "columns"],
)
def test_too_little_address_space_is_a_memory_error(prepare, check):
    """The room grows until the work fits, so that it runs out at each allocation in turn."""
    program = f"""
        {prepare}
        ax.eval(x)
        for room in range(2, 2000, 3):
            leave_room(room)
            try:
                print(bool({check}))
                break
            except MemoryError:
                print("refused")
            finally:
                lift_limit()
    """
    *refusals, result = output_of(program, LEAVE_ROOM, AMBIDEX_THREADS="4")
    assert set(refusals) == {"refused"}
    assert result == "True"


@pytest.mark.parametrize("room", [110, 180, 300])
def test_a_limit_from_before_the_import_neither_hangs_nor_stops_the_exit(room):
    program = """
        x = 2 * ax.eye(300)
        try:
            print(bool(ax.all(ax.linalg.inv(x) @ x == ax.eye(300))))
        except MemoryError:
            print("refused")
        print(os.environ.get("OPENBLAS_NUM_THREADS") == setting)
    """
    before = f"import numpy, os\nsetting = os.getenv('OPENBLAS_NUM_THREADS'){LEAVE_ROOM}leave_room({room})\n"
    assert output_of(program, before) in (["True", "True"], ["refused", "True"])


@pytest.mark.parametrize(("prefix", "dtype"), [("fftw", "complex128"), ("fftwf", "complex64")])
@pytest.mark.parametrize("mode", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_transforms_ignore_and_keep_the_hosts_fftw_threads(prefix, dtype, mode):
    library = ctypes.util.find_library(prefix.replace("fftw", "fftw3") + "_threads")
    transform = f"""
        import hashlib
        x = ax.astype(ax.sin(ax.arange(4096.0)), ax.{dtype})
        def digest():
            return hashlib.sha256(np.array(ax.fft.fft(x))).hexdigest()
    """
    [expected] = output_of(f"{transform}\n        print(digest())")
    threaded = f"""{transform}
        import ctypes
        host = ctypes.CDLL({library!r}, os.{mode})
        host.{prefix}_init_threads()
        host.{prefix}_plan_with_nthreads(3)
        print(digest(), host.{prefix}_planner_nthreads(), flush=True)
        if os.fork() == 0:
            signal.alarm(20)
            print(digest(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert output_of(threaded) == [expected, "3", expected]
