"""NumPy's ufuncs, by the functions of the core."""

import functools
import math
from typing import Any

import numpy

from ambidex import _core
from ambidex.numpy._function import counterparts
from ambidex.numpy._operands import core
from ambidex.numpy._typing import Array, Implementation
from ambidex.numpy._ufunc import ufunc


def _all_but(*names: str) -> int:
    return sum(1 << place for place, dtype in enumerate(_core._dtypes()) if dtype.name not in names)


_INTEGERS = [dtype.name for dtype in _core._dtypes() if dtype.kind in "biu"]

# For each set of types, the ufuncs whose core function needs no help on them. "a:b" is NumPy's a and our b.
_DIRECT = {
    _all_but(): """
        add subtract multiply divide floor_divide remainder fmod power:pow negative absolute:abs sign square
        gcd lcm minimum maximum fmin fmax equal not_equal less less_equal greater greater_equal logical_and
        logical_or logical_xor logical_not bitwise_and bitwise_or bitwise_xor invert:bitwise_invert
        bitwise_count left_shift:bitwise_left_shift right_shift:bitwise_right_shift isfinite isinf isnan
        signbit ceil floor trunc matmul""",
    _all_but("bool"): "positive conjugate:conj",
    # For narrow integers NumPy picks the floating type by rules of its own, and may pick float16.
    _all_but("bool", "int8", "uint8", "int16", "uint16"): """
        sqrt cbrt exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 sin cos tan sinh cosh tanh
        arcsin:asin arccos:acos arctan:atan arctan2:atan2 arcsinh:asinh arccosh:acosh arctanh:atanh hypot
        copysign nextafter heaviside""",
    _all_but(*_INTEGERS): "rint:round reciprocal",
    _all_but(*_INTEGERS, "complex64", "complex128"): "fabs:abs",
    0: "ldexp float_power:pow",
}


def _reciprocal(x: Array) -> Array:
    return core.reciprocal(x) if x.dtype.kind in "fc" else core.where(core.abs(x) == 1, x, 0)


def _modf(x: Array) -> tuple[Array, Array]:
    whole = core.trunc(x)
    return core.copysign(core.where(core.isinf(x), 0, core.subtract(x, whole)), x), whole


def _matvec(matrix: Array, vector: Array) -> Array:
    return core.squeeze(core.matmul(core.matrix_transpose(matrix).mT, core.expand_dims(vector, -1)), -1)


def _vecmat(vector: Array, matrix: Array) -> Array:
    return core.squeeze(
        core.matmul(core.expand_dims(core.conj(vector), -2), core.matrix_transpose(matrix).mT), -2
    )


_FORMULAS: dict[str, Implementation] = {
    "deg2rad radians": lambda x: core.multiply(x, x.dtype.type(math.pi) / 180),
    "rad2deg degrees": lambda x: core.multiply(x, 180 / x.dtype.type(math.pi)),
    "reciprocal": _reciprocal,
    "spacing": lambda x: core.subtract(
        core.nextafter(x, core.where(x < 0, -math.inf, x.dtype.type(math.inf))), x
    ),
    "divmod": lambda a, b: (core._combine("floor_divide", a, b), core.remainder(a, b)),
    "frexp": core._frexp,
    "modf": _modf,
    "vecdot": core.vecdot,
    "matvec": _matvec,
    "vecmat": _vecmat,
}


def _define_all() -> None:
    direct = {
        entry.partition(":")[0]: (entry.rpartition(":")[2], types)
        for types, entries in _DIRECT.items()
        for entry in entries.split()
    }
    formulas = {name: formula for names, formula in _FORMULAS.items() for name in names.split()}
    for name in direct | formulas:
        original: Any = getattr(numpy, name, None)
        if original is None:  # It is newer than this NumPy.
            continue
        core_name, types = direct.get(name, (None, 0))
        formula = formulas.get(name) or (
            functools.partial(core._combine, core_name)
            if original.nin == 2
            else getattr(core, str(core_name))
        )
        counterparts[original] = ufunc(original, formula, core_name, types)


_define_all()
