"""Numba's view of `ambidex.numpy`: its arrays are arrays, and its functions are NumPy's."""

import functools
from types import ModuleType
from typing import Any

import numpy
from numba.core import types
from numba.core.datamodel import models
from numba.core.registry import cpu_target
from numba.extending import register_model, typeof_impl, unbox

from ambidex import _core
from ambidex.numpy._function import Function
from ambidex.numpy._ndarray import ndarray


class LentArray(types.Array):
    """The type of an argument that is ours. Whatever is derived from it is a plain array."""

    def __init__(self, plain: Any) -> None:
        super().__init__(plain.dtype, plain.ndim, plain.layout, not plain.mutable, name=f"ambidex {plain}")
        self.plain = plain

    @property
    def key(self) -> Any:
        return ("ambidex", self.plain.key)


register_model(LentArray)(models.ArrayModel)


def _type_of_array(array: Any, context: Any) -> Any:
    return LentArray(typeof_impl(_core._lend(array), context))


def _unbox(kind: Any, boxed: Any, compiler: Any) -> Any:
    lent = compiler.pyapi.call_method(boxed, "to_numpy")
    native = compiler.unbox(kind.plain, lent)
    compiler.pyapi.decref(lent)  # The unboxed array keeps its own reference.
    return native


_type_of_any_module = typeof_impl.dispatch(ModuleType)


def _type_of_module(module: ModuleType, context: Any) -> Any:
    if module.__name__.startswith("ambidex.numpy"):
        module = functools.reduce(getattr, module.__name__.split(".")[2:], numpy)
    return _type_of_any_module(module, context)


def _type_of_function(function: Function, _: Any) -> Any:
    return cpu_target.typing_context.resolve_value_type(function.__wrapped__)


typeof_impl.register(ndarray)(_type_of_array)
typeof_impl.register(ModuleType)(_type_of_module)
typeof_impl.register(Function)(_type_of_function)
unbox(LentArray)(_unbox)
