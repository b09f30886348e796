"""NumPy's other submodules, such as `polynomial` and `ma`, which serve under our name as they are."""

import importlib
import importlib.abc
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


class _Aliases(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith("ambidex.numpy."):
            return None
        is_within_ours = sys.modules[name.rpartition(".")[0]].__name__.startswith("ambidex.")
        if is_within_ours and PathFinder.find_spec(name, path) is not None:
            return None
        original = name.removeprefix("ambidex.")
        return (
            ModuleSpec(name, self) if original in sys.modules or importlib.util.find_spec(original) else None
        )

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(module.__name__.removeprefix("ambidex."))


def install(namespace: dict[str, Any]) -> None:
    """Also makes `random` and `testing` load on first use, as NumPy's do."""
    sys.meta_path.insert(0, _Aliases())
    look_up = namespace["__getattr__"]
    namespace["__getattr__"] = lambda name: (
        importlib.import_module(f"ambidex.numpy.{name}") if name in ("random", "testing") else look_up(name)
    )
