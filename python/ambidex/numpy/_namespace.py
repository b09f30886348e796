"""Filling a module with a counterpart for each public name of one of NumPy's."""

from collections.abc import Collection
from types import ModuleType
from typing import Any

from ambidex.numpy._function import counterpart


def mirror(original: ModuleType, namespace: dict[str, Any], untouched: Collection[str] = ()) -> None:
    """Functions become ours. Any other name that `namespace` lacks is looked up in `original` on use."""
    names = list(getattr(original, "__all__", None) or (name for name in vars(original) if name[0] != "_"))
    for name in names:
        member = vars(original).get(name)
        if callable(member) and not isinstance(member, type) and name not in untouched:
            namespace.setdefault(name, counterpart(member))

    def look_up(name: str) -> Any:
        if name in ("__path__", "__file__"):
            raise AttributeError(name)
        member = getattr(original, name)
        if name in names:
            namespace[name] = member
        return member

    namespace.update(__all__=names, __getattr__=look_up, __dir__=lambda: dir(original))
