"""`numpy.random`. NumPy draws the numbers, so a seed gives the same ones. `ambidex.random` is faster."""

import functools
import sys
from typing import TYPE_CHECKING, Any

import numpy as _numpy
import numpy.random as _original

from ambidex import _core, _origins
from ambidex._errors import SAME_DRAWS as _SAME_DRAWS
from ambidex._errors import CompileError as _CompileError
from ambidex.numpy import _host, _namespace
from ambidex.numpy._ndarray import StandIn as _StandIn
from ambidex.numpy._ndarray import ndarray as _ndarray
from ambidex.numpy._typing import Implementation as _Implementation

_SETTINGS = ("seed", "get_state", "set_state", "spawn", "bytes")


def _drawing(draw: _Implementation) -> _Implementation:
    """An installed library that is handed a generator gets NumPy's arrays from it, as it expects."""

    @functools.wraps(draw)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        if _core._is_recording():
            raise _CompileError(_SAME_DRAWS)
        given = (*arguments, *options.values()) if options else arguments
        for item in given:
            if type(item) is _ndarray:
                return _host.run(draw, arguments, options)
        drawn = draw(*arguments, **options)
        if (
            type(drawn) is not _numpy.ndarray
            or id(drawn) in map(id, given)
            or not _wants_ours(sys._getframe(1).f_globals)
        ):
            return drawn
        ours = _core._import(drawn)
        return drawn if ours is None else ours

    wrapper.__module__ = __name__
    return wrapper


def _wants_ours(namespace: dict[str, Any]) -> bool:
    return namespace is not globals() and (_origins.is_users(namespace) or "__file__" not in namespace)


def _stand_in(original: type) -> Any:
    draws = {
        name: _drawing(member)
        for name, member in vars(original).items()
        if name[0] != "_" and callable(member) and name not in _SETTINGS
    }

    def reduced(self: Any) -> Any:
        bits = self.bit_generator if hasattr(self, "bit_generator") else self._bit_generator
        return type(self), (bits,), self.__getstate__()

    members = {
        "_original": original,
        "__module__": __name__,
        "__doc__": original.__doc__,
        "__reduce__": reduced,
    }
    return _StandIn(original.__name__, (original,), draws | members)


if TYPE_CHECKING:
    from numpy.random import *  # noqa: F403
else:
    Generator = _stand_in(_original.Generator)
    RandomState = _stand_in(_original.RandomState)

    @functools.wraps(_original.default_rng, assigned=("__doc__",))
    def default_rng(seed: Any = None) -> Any:
        generator = _host.run(_original.default_rng, (seed,), {})
        return generator if generator is seed else Generator(generator.bit_generator)


for _name in set(_original.__all__) - {*_SETTINGS, "default_rng"}:
    if not isinstance(_member := getattr(_original, _name), type):
        globals()[_name] = _drawing(_member)
        globals()[_name].__qualname__ = _name
_namespace.mirror(_original, globals(), _original.__all__)
