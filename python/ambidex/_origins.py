"""Telling the user's own code from installed libraries."""

import functools
import os
import sys
import sysconfig
from collections.abc import Mapping
from typing import Any

_PACKAGE_FOLDERS = frozenset({"site-packages", "dist-packages"})
_LIBRARY_ROOTS = tuple(
    os.path.join(os.path.realpath(folder), "")
    for folder in (os.path.dirname(__file__), sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"))
)


@functools.cache
def _is_installed(file: str) -> bool:
    path = os.path.realpath(file)
    return path.startswith(_LIBRARY_ROOTS) or not _PACKAGE_FOLDERS.isdisjoint(path.split(os.sep))


def is_users(namespace: Mapping[str, Any]) -> bool:
    """Whether these are the globals of the script, or of a module that is neither installed nor ours."""
    file = namespace.get("__file__")
    return namespace.get("__name__") == "__main__" or (isinstance(file, str) and not _is_installed(file))


def namespace_of(kind: type) -> Mapping[str, Any] | None:
    """The globals of the module that defines a class, if that is known."""
    module = sys.modules.get(kind.__module__)
    return None if module is None else vars(module)
