"""The floating-point arguments of a compiled function, while it is recorded.

Arithmetic among them is noted, and done again by Python before each replay. So it gives Python's own bits,
and costs no kernel. A number becomes a 0-d array only when it meets an array.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy

from ambidex import _core
from ambidex._errors import CompileError

PLAIN = (bool, int, float, complex)
SCALARS = (*PLAIN, numpy.number, numpy.bool)


class Formulas:
    """How each number of a recording follows from its arguments."""

    def __init__(self, recorder: _core._Recorder, arguments: Sequence[Any]) -> None:
        self._recorder = recorder
        self._steps: list[tuple[Callable[..., Any], list[tuple[int | None, Any]]]] = []
        self._count = len(arguments)
        self.arguments = [Number(self, index, value) for index, value in enumerate(arguments)]
        self.in_arrays: list[int] = []

    def apply(self, function: Callable[..., Any], operands: Sequence[Any]) -> "Number":
        value = function(*(x._value if type(x) is Number else x for x in operands))
        if not isinstance(value, SCALARS):
            raise CompileError(f"compile: {function.__name__} of a number argument must give one number")
        self._steps.append(
            (function, [(x._index, None) if type(x) is Number else (None, x) for x in operands])
        )
        return Number(self, self._count + len(self._steps) - 1, value)

    def as_array(self, number: "Number") -> _core.Array:
        dtype = None if type(number._value) in PLAIN else number._value.dtype
        array = self._recorder.number(number._value, dtype)
        self.in_arrays.append(number._index)
        return array

    def evaluate(self, arguments: Sequence[Any]) -> list[Any]:
        values = list(arguments)
        for function, operands in self._steps:
            values.append(function(*[fixed if index is None else values[index] for index, fixed in operands]))
        return values


def _binary(function: Callable[[Any, Any], Any], reflected: bool = False) -> Callable[["Number", Any], Any]:
    def method(self: "Number", other: Any) -> Any:
        if isinstance(other, (Number, *SCALARS)):
            return self._formulas.apply(function, (other, self) if reflected else (self, other))
        if isinstance(other, numpy.ndarray):
            other = _core._import(other)
        array = self._as_array() if isinstance(other, _core.Array) else _core._own(self._as_array())
        return function(other, array) if reflected else function(array, other)

    return method


def _unary(function: Callable[[Any], Any]) -> Callable[["Number"], "Number"]:
    return lambda self: self._formulas.apply(function, (self,))


def _refuse(*arguments: Any, **options: Any) -> NoReturn:
    raise CompileError(
        "compile: a floating-point argument may differ at each replay, so it cannot become a Python value. "
        "Use `where` in place of a branch, and NumPy's functions in place of those of `math`"
    )


class Number:
    """Stands for a floating-point argument, or for a number that was computed from some."""

    __slots__ = ("_formulas", "_index", "_value")

    def __init__(self, formulas: Formulas, index: int, value: Any) -> None:
        self._formulas, self._index, self._value = formulas, index, value

    def _as_array(self) -> _core.Array:
        return self._formulas.as_array(self)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "__call__" and not options and (number := combined(ufunc, inputs)) is not None:
            return number
        arrays = [_core._own(x._as_array()) if type(x) is Number else x for x in inputs]
        return getattr(ufunc, method)(*arrays, **options)

    def __repr__(self) -> str:
        return f"<a number that is {self._value!r} in this recording>"

    __neg__, __pos__, __abs__ = _unary(operator.neg), _unary(operator.pos), _unary(operator.abs)
    real, imag = (property(_unary(operator.attrgetter(name))) for name in ("real", "imag"))
    __bool__ = __float__ = __complex__ = __int__ = __index__ = __round__ = __array__ = _refuse
    __floor__ = __ceil__ = __trunc__ = __hash__ = _refuse


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"):
    setattr(Number, f"__{_name}__", _binary(getattr(operator, f"__{_name}__")))
    setattr(Number, f"__r{_name}__", _binary(getattr(operator, f"__{_name}__"), reflected=True))
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Number, f"__{_name}__", _binary(getattr(operator, _name)))


def combined(function: Callable[..., Any], operands: Sequence[Any]) -> Number | None:
    """`function` of the operands, if they are all numbers and some of them may change."""
    changing = [x for x in operands if type(x) is Number]
    if not changing or not all(isinstance(x, (Number, *SCALARS)) for x in operands):
        return None
    return changing[0]._formulas.apply(function, operands)
