"""The native functions of `numpy.fft`."""

from typing import Any

import numpy

from ambidex import fft
from ambidex.numpy._function import define, require
from ambidex.numpy._operands import cast, deliver, operand, own
from ambidex.numpy._typing import Array, ArrayLike, Axis, Implementation, ShapeLike


def _signal(a: ArrayLike) -> Array:
    x = operand(a)
    return x if x.dtype.kind in "fc" else cast(x, float)


def _along_one(transform: Implementation) -> Implementation:
    def along_one(
        a: ArrayLike, n: int | None = None, axis: int = -1, norm: str | None = None, out: Any = None
    ) -> Array:
        return deliver(transform(_signal(a), n, axis, norm), out)

    return along_one


def _along_several(transform: Implementation, default_axes: Axis) -> Implementation:
    def along_several(
        a: ArrayLike, s: ShapeLike = None, axes: Axis = default_axes, norm: str | None = None, out: Any = None
    ) -> Array:
        require(s is None or axes is not None)  # NumPy warns of that.
        return deliver(transform(_signal(a), s, axes, norm), out)

    return along_several


def _frequencies(make: Implementation) -> Implementation:
    def frequencies(n: int, d: float = 1.0, device: str | None = None) -> Array:
        require(device in (None, "cpu") and isinstance(d, int | float) and d != 0)
        return own(make(n, float(d)))

    return frequencies


def _shift(move: Implementation) -> Implementation:
    def shift(x: ArrayLike, axes: Axis = None) -> Array:
        require(numpy.ndim(x) > 0)
        return own(move(operand(x), axes))

    return shift


for _name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    define(_name, _along_one(getattr(fft, _name)), module=numpy.fft)
for _name in ("fft", "ifft", "rfft", "irfft"):
    define(f"{_name}n", _along_several(getattr(fft, f"{_name}n"), None), module=numpy.fft)
    define(f"{_name}2", _along_several(getattr(fft, f"{_name}n"), (-2, -1)), module=numpy.fft)
for _name in ("fftfreq", "rfftfreq"):
    define(_name, _frequencies(getattr(fft, _name)), module=numpy.fft)
for _name in ("fftshift", "ifftshift"):
    define(_name, _shift(getattr(fft, _name)), module=numpy.fft, computes=False)
