"""What a compiled function can reach beside its array and number arguments.

The search follows the names in the user's own code, through globals, closures, attributes and containers.
It finds the arrays there, which become hidden arguments. Everything else goes into a signature, so that a
recording is replayed only while all of that is as it was.
"""

import contextlib
import functools
import operator
import types
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import numpy

from ambidex import _core, _origins
from ambidex._errors import CompileError

ARRAYS = (_core._Ndarray, _core.Array)
VALUES = (type(None), type(...), bool, int, str, bytes, range, numpy.dtype)
FLOATS = (float, complex, numpy.inexact)

_MOST_OBJECTS = 10_000
_ABSENT = object()


class Identity:
    """Equals only another of the same object, which it keeps alive."""

    def __init__(self, target: object) -> None:
        self.target = target

    def __hash__(self) -> int:
        return id(self.target)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and other.target is self.target


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)
        elif isinstance(constant, str) and constant.isidentifier():
            yield constant  # It may be given to getattr.


def _is_own(namespace: dict[str, Any]) -> bool:
    return "__file__" not in namespace or _origins.is_users(namespace)


def _is_own_class(kind: type) -> bool:
    module = _origins.namespace_of(kind)
    return module is None or _origins.is_users(module)


def _entry(container: Any, key: Any) -> Any:
    return container.get(key, _ABSENT)


def _item(container: list[Any], index: int) -> Any:
    return container[index] if index < len(container) else _ABSENT


def _attribute(target: object, name: str) -> Any:
    try:
        return getattr(target, name)
    except (AttributeError, ValueError):  # An empty cell raises the second.
        return _ABSENT


def _contents(target: Any) -> Hashable:
    """Of something that may change without being replaced."""
    if isinstance(target, numpy.ndarray):
        return target.dtype, target.shape, target.strides, target.tobytes()
    return frozenset(target) if isinstance(target, set) else len(target)


_SETTERS: dict[Callable[..., Any], Callable[..., Any]] = {
    _entry: operator.setitem,
    _item: operator.setitem,
    _attribute: setattr,
}


class Captures:
    def __init__(self, roots: Iterable[object]) -> None:
        self._roots = tuple(roots)
        self._names: set[str] = set()
        known = -1
        while known < len(self._names):  # A function found late may name attributes of what came before.
            known = len(self._names)
            self._search()
        self.signature = tuple(self._parts)

    def _search(self) -> None:
        self.arrays: list[Any] = []
        self.others: list[object] = []
        self._parts: list[object] = []
        self._places: list[tuple[Callable[[Any, Any], Any], Any, Any, Any]] = []
        self._changeable: list[tuple[Any, Hashable]] = []
        seen: dict[int, tuple[int, object]] = {}
        waiting = list(self._roots)
        while waiting:
            target = waiting.pop()
            if isinstance(target, VALUES):
                self._parts.append((type(target), target))
            elif isinstance(target, (*FLOATS, numpy.generic, slice)):
                self._parts.append(
                    (type(target), target.tobytes() if isinstance(target, numpy.generic) else repr(target))
                )
            elif id(target) in seen:
                self._parts.append(seen[id(target)][0])
            else:
                seen[id(target)] = len(seen), target
                waiting += self._inside(target)
            if len(self._parts) + len(waiting) > _MOST_OBJECTS:
                raise CompileError(
                    f"compile: the function can reach more than {_MOST_OBJECTS:,} Python objects, which is "
                    "too many to watch for changes. Keep long lists in arrays"
                )

    def _watch(self, read: Callable[[Any, Any], Any], container: Any, keys: Iterable[Any]) -> list[Any]:
        places = [(read, container, key, read(container, key)) for key in keys]
        self._places += places
        self._parts.append(tuple(key for _, _, key, _ in places))
        return [value for _, _, _, value in places]

    def _watch_contents(self, target: Any) -> None:
        self._changeable.append((target, _contents(target)))
        self._parts.append((type(target), self._changeable[-1][1]))

    def _watch_names(self, namespace: Any) -> list[Any]:
        names = [name for name in namespace if name in self._names or name == "__call__"]
        return self._watch(_entry, namespace, names)

    def _inside(self, target: Any) -> Iterable[Any]:
        """Notes what `target` is, and gives what it leads to."""
        if isinstance(target, ARRAYS):
            self._parts.append(len(self.arrays))
            self.arrays.append(target)
            return ()
        if isinstance(target, numpy.ndarray | set):
            self._watch_contents(target)
            return ()
        if isinstance(target, list | dict):
            self._watch_contents(target)
            is_list = isinstance(target, list)
            return self._watch(
                _item if is_list else _entry, target, range(len(target)) if is_list else target
            )
        if isinstance(
            target, tuple | types.MethodType | functools.partial | property | staticmethod | classmethod
        ):
            parts = ("__func__", "__self__", "func", "args", "keywords", "fget")
            items = target if isinstance(target, tuple) else [getattr(target, name, None) for name in parts]
            self._parts.append((type(target), len(items)))
            return items
        if isinstance(target, types.FunctionType):
            return self._inside_function(target)
        if isinstance(target, types.SimpleNamespace) or _is_own_class(type(target)):
            return self._inside_instance(target)
        self._parts.append(Identity(target))
        if isinstance(target, types.ModuleType):
            return self._watch_names(vars(target)) if _origins.is_users(vars(target)) else ()
        if isinstance(target, type):
            return [*self._watch_names(vars(target)), *target.__bases__] if _is_own_class(target) else ()
        self.others.append(target)
        return [getattr(target, "__dict__", {}).get("__wrapped__")]

    def _inside_function(self, function: types.FunctionType) -> list[Any]:
        if not _is_own(function.__globals__) and function is not self._roots[0]:
            self._parts.append(Identity(function))
            return [getattr(function, "__wrapped__", None)]
        self._parts += [Identity(function.__code__), Identity(function.__globals__)]
        names = dict.fromkeys(_names_in(function.__code__))
        self._names.update(names)
        found = self._watch(
            _entry, function.__globals__, [name for name in names if name in function.__globals__]
        )
        for cell in function.__closure__ or ():
            found += self._watch(_attribute, cell, ["cell_contents"])
        return found + self._watch(_attribute, function, ["__defaults__", "__kwdefaults__"])

    def _inside_instance(self, target: object) -> list[Any]:
        kind = type(target)
        slots = [
            name
            for name in sorted(self._names)
            if isinstance(getattr(kind, name, None), types.MemberDescriptorType)
        ]
        found = [kind, *self._watch(_attribute, target, slots)]
        if hasattr(target, "__dict__"):
            self._watch_contents(vars(target))
            found += self._watch_names(vars(target))
        return found

    def are_current(self) -> bool:
        for read, container, key, value in self._places:
            if read(container, key) is not value:
                return False
        return all(_contents(target) == contents for target, contents in self._changeable)

    def undo_changes(self) -> list[str]:
        """Puts back what has been replaced since the search, and names all that has changed."""
        changed = [f"a {type(x).__name__}" for x, contents in self._changeable if _contents(x) != contents]
        for read, container, key, value in self._places:
            if read(container, key) is not value:
                changed.insert(
                    0, "a variable of an enclosing function" if key == "cell_contents" else repr(key)
                )
                with contextlib.suppress(TypeError, IndexError):
                    _SETTERS[read](container, key, value)
        return changed
