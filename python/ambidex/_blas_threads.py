"""Loads the extension module with OpenBLAS threads that fit the address space, and that soon sleep.

As OpenBLAS loads, it starts a thread for each processor, and each thread maps a buffer. Under `ulimit -v`,
one that finds no room tries again for ever, and the process can then neither multiply, fork nor exit.
"""

import importlib
import mmap
import os

import numpy  # noqa: F401  # Its own OpenBLAS must not see the settings below.

_SETTINGS = ("OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "OMP_NUM_THREADS")  # In order of precedence.
_ROOM_PER_THREAD = 4 * (137 << 20)  # Buffers and stacks may take a quarter of the room that is left.
_MAP_NORESERVE = 0x4000  # The mmap module names it only from Python 3.13.
# An idle thread spins for 2**n cycles. OpenBLAS's own 28 would hold the cores that our threads or NumPy's
# need next for a tenth of a second. This is long enough to span the gaps within one factorisation.
_TIMEOUT = "OPENBLAS_THREAD_TIMEOUT"
_SPIN_EXPONENT = "20"


def _wanted_threads() -> int:
    processors = len(os.sched_getaffinity(0))
    values = (os.environ.get(name, "") for name in _SETTINGS)
    return min(
        processors, next((int(value) for value in values if value.isdecimal() and int(value)), processors)
    )


def _has_room_for(threads: int) -> bool:
    try:
        mmap.mmap(-1, threads * _ROOM_PER_THREAD, mmap.MAP_PRIVATE | _MAP_NORESERVE).close()
    except OSError:
        return False
    return True


def _load() -> None:
    settings = {_TIMEOUT: os.environ.get(_TIMEOUT, _SPIN_EXPONENT)}
    wanted = _wanted_threads()
    threads = next((count for count in range(wanted, 1, -1) if _has_room_for(count)), 1)
    if threads != wanted:
        settings[_SETTINGS[0]] = str(threads)
    previous = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        importlib.import_module("ambidex._core")
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(previous)


_load()
