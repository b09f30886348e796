"""Running a call in NumPy, on the host, over the memory of our arrays."""

import os
import sys
import threading
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy

from ambidex import _core
from ambidex._errors import CompileError, FallbackError, FallbackWarning
from ambidex._profiling import note_fallback
from ambidex.numpy._typing import Implementation

_OURS = (_core._Ndarray, _core.Array)
_CONTAINERS = (list, tuple)
_NESTED = (*_OURS, *_CONTAINERS, dict)


class _Running(threading.local):
    """The function of NumPy's that this thread has called, which must not be dispatched back to us."""

    function: Implementation | None = None


running = _Running()


def fallback_policy() -> str:
    policy = os.environ.get("AMBIDEX_NUMPY_FALLBACK") or "allow"
    if policy not in ("allow", "warn", "error"):
        raise ValueError(f'AMBIDEX_NUMPY_FALLBACK: "{policy}" is not one of allow, warn and error')
    return policy


def _expose(name: str, cause: BaseException | None) -> None:
    policy = fallback_policy()
    if policy == "allow":
        return
    message = f"{name} runs in NumPy, on the host" + (
        f" ({cause})" if cause is not None and str(cause) else ""
    )
    if policy == "error":
        raise FallbackError(f"{message}, and AMBIDEX_NUMPY_FALLBACK=error forbids that") from None
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, FallbackWarning, stacklevel=level)


def _may_hold_ours(items: Iterable[Any]) -> bool:
    return any(issubclass(kind, _NESTED) for kind in set(map(type, items)))


class _Exchange:
    """The arrays that go into one call, and what its results have to do with them."""

    def __init__(self) -> None:
        self._loans: list[tuple[Any, Any]] = []
        self._numpys: list[Any] = []

    def outward(self, item: Any) -> Any:
        if isinstance(item, _OURS):
            self._loans.append((item, _core._lend(item)))
            return self._loans[-1][1]
        if isinstance(item, type):
            return vars(item).get("_original", item)  # Our stand-in for one of NumPy's classes.
        if isinstance(item, numpy.ndarray):
            self._numpys.append(item)
        elif type(item) in _CONTAINERS and _may_hold_ours(item):
            return type(item)(map(self.outward, item))
        elif type(item) is dict and _may_hold_ours(item.values()):
            return {key: self.outward(value) for key, value in item.items()}
        return item

    def inward(self, item: Any) -> Any:
        if type(item) is numpy.ndarray:
            return self._array(item)
        if isinstance(item, _CONTAINERS) and numpy.ndarray in set(map(type, item)):
            return getattr(type(item), "_make", type(item))(map(self.inward, item))
        return item

    def _array(self, result: Any) -> Any:
        """A result that aliases anything else must go on doing so. Any other is copied, so that it fuses."""
        for ours, lent in self._loans:
            if result is lent:
                return ours
        if any(result is given or numpy.may_share_memory(result, given) for given in self._numpys):
            return result
        owner = result
        while isinstance(owner.base, numpy.ndarray):
            owner = owner.base
        is_lent = any(numpy.may_share_memory(result, lent) for _, lent in self._loans)
        is_shared = is_lent or (owner.base is not None and not isinstance(owner.base, bytes))
        array = _core._share(result) if is_shared else _core._import(result)
        if array is None:
            return result
        if not result.flags.writeable:
            _core._set_writable(array, False)
        return array


def run(function: Implementation, arguments: Sequence[Any], options: Mapping[str, Any]) -> Any:
    """NumPy's `function`, whose numeric results come back as our arrays."""
    exchange = _Exchange()
    arguments = [exchange.outward(item) for item in arguments]
    options = {name: exchange.outward(item) for name, item in options.items()}
    outer, running.function = running.function, function
    try:
        return exchange.inward(function(*arguments, **options))
    finally:
        running.function = outer


def fall_back(
    name: str,
    function: Implementation,
    arguments: Sequence[Any],
    options: Mapping[str, Any],
    cause: BaseException | None = None,
) -> Any:
    """`run`, made known to the profiler and to AMBIDEX_NUMPY_FALLBACK.

    `cause` is what the native code raised. The arguments may then be wrong, so NumPy has its say first.
    """
    if cause is None:
        _expose(name, cause)
    start = time.perf_counter()
    try:
        result = run(function, arguments, options)
    except CompileError:
        if cause is not None and not isinstance(cause, NotImplementedError):
            raise cause from None
        raise CompileError(
            f"compile: {name} runs in NumPy with these arguments, so it could not be replayed. Call it "
            "outside the compiled function"
        ) from None
    note_fallback(name, time.perf_counter() - start)
    if cause is not None:
        _expose(name, cause)
    return result
