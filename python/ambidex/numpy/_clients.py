"""Telling other libraries about our arrays, where no protocol does. Each is told when it is imported."""

import functools
import importlib
import importlib.abc
import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ambidex import _core
from ambidex.numpy._ndarray import ndarray


def _teach_pandas(common: Any) -> None:
    """pandas takes any mask but NumPy's for a list of positions. Its keys pass these two functions."""

    def on_host(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def wrapper(key: Any, /, *arguments: Any, **options: Any) -> Any:
            return function(key.to_numpy() if type(key) is ndarray else key, *arguments, **options)

        return wrapper

    common.apply_if_callable = on_host(common.apply_if_callable)
    common.is_bool_indexer = on_host(common.is_bool_indexer)


def _teach_einops(backends: Any) -> None:
    """einops looks among the subclasses of its back end for one that takes an array."""

    class Backend(backends.NumpyBackend):  # type: ignore[misc]
        framework_name = "ambidex.numpy"

        def __init__(self) -> None:
            self.np = sys.modules[self.framework_name]

        def is_appropriate_type(self, tensor: Any) -> bool:
            return type(tensor) is ndarray

    backends.AmbidexBackend = Backend


def _teach_superlu(package: Any) -> None:
    """The factors that SciPy's `splu` gives take no array but NumPy's."""
    solve = package.SuperLU.solve

    @functools.wraps(solve)
    def solve_ours(self: Any, rhs: Any, *arguments: Any, **options: Any) -> Any:
        return solve(self, rhs.to_numpy() if type(rhs) is ndarray else rhs, *arguments, **options)

    _core._replace_method(package.SuperLU, "solve", solve_ours)


def _teach_dask(chunk_types: Any) -> None:
    """Dask's arrays leave an operation to any operand that is not of a type that they can hold."""
    chunk_types.register_chunk_type(ndarray)


def _teach_numba(_: Any) -> None:
    importlib.import_module("ambidex.numpy._numba")


_lessons: dict[str, Callable[[Any], None]] = {
    "pandas.core.common": _teach_pandas,
    "einops._backends": _teach_einops,
    "dask.array.chunk_types": _teach_dask,
    "numba": _teach_numba,
    "scipy.sparse.linalg._dsolve": _teach_superlu,
}


class _AfterImport(importlib.abc.MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        teach = _lessons.pop(name, None)
        if teach is None:
            return None
        try:
            spec = importlib.util.find_spec(name)
        finally:
            _lessons[name] = teach
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_teach(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name:
                    teach(module)

            spec.loader.exec_module = execute_and_teach  # type: ignore[method-assign]
        return spec


def install() -> None:
    for name in _lessons.keys() & sys.modules.keys():
        _lessons.pop(name)(sys.modules[name])
    sys.meta_path.insert(0, _AfterImport())
