"""Operators, indexing and dispatch, in the cases that the compiled short cuts leave."""

import operator
from typing import Any

import numpy

from ambidex import _core
from ambidex.numpy import _host
from ambidex.numpy._function import counterpart
from ambidex.numpy._ndarray import ndarray
from ambidex.numpy._operands import weak
from ambidex.numpy._typing import Array

# The operators whose special methods are not named after their ufuncs.
_OPERATORS = {
    "subtract": "sub",
    "multiply": "mul",
    "divide": "truediv",
    "floor_divide": "floordiv",
    "remainder": "mod",
    "power": "pow",
    "left_shift": "lshift",
    "right_shift": "rshift",
    "bitwise_and": "and",
    "bitwise_or": "or",
    "bitwise_xor": "xor",
    "equal": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
    "negative": "neg",
    "positive": "pos",
    "absolute": "abs",
}
_MISMATCH = NotImplementedError("an index or a value is of a kind that only NumPy takes")


def _takes_over(other: Any) -> bool:
    """Whether NumPy's rules leave an operator to the other operand, as they do to a sparse matrix."""
    if hasattr(type(other), "__array_ufunc__"):
        return type(other).__array_ufunc__ is None
    return bool(getattr(other, "__array_priority__", 0) > 0)


def operate(name: str, *arguments: Any) -> Any:
    if type(arguments[0]) is ndarray and _takes_over(arguments[-1]):
        return NotImplemented
    try:
        converted = [weak(x) for x in arguments]
    except (NotImplementedError, TypeError, ValueError) as cause:
        function = divmod if name == "divmod" else getattr(operator, f"__{_OPERATORS.get(name, name)}__")
        return _host.fall_back(f"numpy.{name}", function, arguments, {}, cause)
    return counterpart(getattr(numpy, name))(*converted)


def operate_in_place(name: str, array: Array, other: Any) -> Any:
    if _core._is_recording() and array.ndim == 0 and not _core._is_writable(array):
        return NotImplemented  # It stands for a scalar, so Python is to make a new one.
    if not hasattr(type(other), "__array_ufunc__") and _takes_over(other):
        return NotImplemented
    counterpart(getattr(numpy, name))(array, other, out=array)
    return array


def dispatch_ufunc(original: Any, method: str, *inputs: Any, **options: Any) -> Any:
    """`__array_ufunc__`. That of another library, such as SciPy, runs on the host."""
    function = counterpart(original)
    if method == "__call__":
        return function(*inputs, **options)
    if function.native is not None:
        return getattr(function, method)(*inputs, **options)
    return _host.fall_back(f"numpy.{original.__name__}.{method}", getattr(original, method), inputs, options)


def get_item(array: Array, key: Any) -> Any:
    return _host.fall_back("ndarray.__getitem__", operator.getitem, (array, key), {}, _MISMATCH)


def set_item(array: Array, key: Any, value: Any) -> None:
    _host.fall_back("ndarray.__setitem__", operator.setitem, (array, key, value), {}, _MISMATCH)
