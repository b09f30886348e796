"""The functions of the namespace, each of which stands in for one of NumPy's.

A native implementation covers the arguments that matter, and raises for any other before it writes anything.
NumPy then gets the call, and either does the work or raises its own error.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy

from ambidex import _core
from ambidex.numpy import _host
from ambidex.numpy._typing import Implementation

_Native = TypeVar("_Native", bound=Implementation)


class NoArrayWork(NotImplementedError):
    """The call has only numbers, or only moves about in one of NumPy's arrays. It is no fallback."""


_REFUSALS = (ArithmeticError, AttributeError, LookupError, NotImplementedError, TypeError, ValueError)


def _is_refusal(error: BaseException) -> bool:
    return isinstance(error, _REFUSALS) and not isinstance(error, numpy.linalg.LinAlgError)


class _NotNative(Exception):
    pass


def _not_native(*arguments: Any, **options: Any) -> None:
    raise _NotNative


class Function(_core._Function):
    """Calls `native`, or else `original`. It equals that, for libraries that keep tables of functions."""

    def __init__(
        self,
        original: Implementation,
        native: Implementation | None = None,
        *,
        name: str | None = None,
        computes: bool = True,
        core: str | None = None,
        core_types: int = 0,
    ) -> None:
        self.__wrapped__: Any = original
        self.__name__ = self.__qualname__ = original.__name__
        self.__doc__ = original.__doc__
        family = str(getattr(original, "__module__", "")).split(".")[1:2]
        self.__module__ = ".".join(["ambidex.numpy", *(family if family in (["linalg"], ["fft"]) else [])])
        self._name = name or f"{self.__module__.removeprefix('ambidex.')}.{self.__name__}"
        self.native, self.computes = native, computes
        _core._set_up_function(self, self._name, native or _not_native, original, computes, core, core_types)

    def _recover(
        self, cause: BaseException | None, arguments: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        if isinstance(cause, NoArrayWork):
            return _host.run(self.__wrapped__, arguments, options)
        if isinstance(cause, _NotNative):
            cause = None
        elif cause is not None and not _is_refusal(cause):
            raise cause
        if cause is not None:
            cause.__traceback__ = None  # Its frames hold arrays, which a loan would then have to copy.
        return _host.fall_back(self._name, self.__wrapped__, arguments, options, cause)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


counterparts: dict[Implementation, Function] = {}
"""Our function for each of NumPy's."""


def counterpart(original: Implementation) -> Function:
    """Our function for NumPy's, which falls back always if it has no native one."""
    if original not in counterparts:
        counterparts[original] = Function(original)
    return counterparts[original]


def define(names: str, implementation: Implementation, *, module: Any = numpy, computes: bool = True) -> None:
    """Makes `implementation` native for each of the names that this release of NumPy has."""
    for name in names.split():
        if (original := getattr(module, name, None)) is not None:
            counterparts[original] = Function(original, implementation, computes=computes)


def native(names: str = "", *, module: Any = numpy, computes: bool = True) -> Callable[[_Native], _Native]:
    """`define`, by default under the function's own name. Unless it `computes`, `errstate` ignores it."""

    def decorate(implementation: _Native) -> _Native:
        define(names or implementation.__name__, implementation, module=module, computes=computes)
        return implementation

    return decorate


def require(condition: object, what: str = "") -> None:
    """Leaves the call to NumPy unless the condition holds."""
    if not condition:
        raise NotImplementedError(what)
