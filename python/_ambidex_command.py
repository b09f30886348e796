"""The `ambidex` command of a wheel. It stands outside the package, so that it starts without NumPy."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # As in ambidex/_blas_threads.py.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    program = os.path.join(os.path.dirname(os.path.abspath(__file__)), "ambidex", "ambidex")
    os.execv(program, [program, *sys.argv[1:]])
