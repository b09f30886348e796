"""Runs a NumPy program on Ambidex, with no edit: python -m ambidex script.py"""

import argparse
import builtins
import contextlib
import os
import runpy
import sys
from collections.abc import Iterator, Mapping, Sequence
from types import ModuleType, TracebackType
from typing import Any

import ambidex.numpy
from ambidex._origins import is_users

_plain_import = builtins.__import__


def _import(
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Mapping[str, Any] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    """`import`, which gives the user's own modules `ambidex.numpy` in the place of NumPy."""
    # Compiled code that imports NumPy passes its caller's globals too, but with a list where a statement has
    # a tuple or None.
    is_statement = not isinstance(fromlist, list) and level == 0
    if name.partition(".")[0] != "numpy" or not (is_statement and globals and is_users(globals)):
        return _plain_import(name, globals, locals, fromlist, level)
    module = _plain_import(f"ambidex.{name}", globals, locals, fromlist, level)
    return module if fromlist else ambidex.numpy


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m ambidex",
        description="Runs a NumPy program on Ambidex. The program and your own modules get ambidex.numpy "
        "when they import NumPy, and installed libraries keep NumPy itself.",
    )
    parser.add_argument(
        "--profile", action="store_true", help="end with where the time went, and what fell back"
    )
    parser.add_argument(
        "-m", dest="is_module", action="store_true", help="the program is a module, not a file"
    )
    parser.add_argument("program", help="the script to run")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the program's own arguments")
    options = parser.parse_args(arguments)
    if not options.is_module and not os.path.exists(options.program):
        parser.error(f"there is no file {options.program!r}")
    # argparse would drop a "--" from among the program's arguments.
    options.arguments = list(arguments[list(arguments).index(options.program) + 1 :])
    return options


@contextlib.contextmanager
def _profiled() -> Iterator[None]:
    with ambidex.Profiler() as profiler:
        try:
            yield
        finally:
            report = profiler.report()
            sys.stdout.flush()
            print(
                report,
                *([] if report.fallbacks else ["", "Nothing fell back to NumPy."]),
                sep="\n",
                file=sys.stderr,
            )


def _own_frames(trace: TracebackType | None) -> TracebackType | None:
    """The traceback from the program's first frame on."""
    while trace is not None and (
        trace.tb_frame.f_globals is globals() or not is_users(trace.tb_frame.f_globals)
    ):
        trace = trace.tb_next
    return trace


def main() -> None:
    options = _parse(sys.argv[1:])
    sys.argv = [options.program, *options.arguments]
    builtins.__import__ = _import
    with _profiled() if options.profile else contextlib.nullcontext():
        try:
            if options.is_module:
                runpy.run_module(options.program, run_name="__main__", alter_sys=True)
            else:
                if not sys.flags.safe_path:
                    sys.path[0] = os.path.dirname(os.path.realpath(options.program))
                runpy.run_path(options.program, run_name="__main__")
        except Exception as error:
            trace = _own_frames(error.__traceback__)
            sys.excepthook(type(error), error.with_traceback(trace), trace)
            sys.exit(1)


if __name__ == "__main__":
    main()
