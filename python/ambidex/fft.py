"""Discrete Fourier transforms of any length: the `fft` extension of the array API standard.

A result has the precision of its argument. `norm` names the direction that is divided by the number of
points; "ortho" divides both by its square root.
"""

from typing import Literal, TypeAlias

from ambidex import _core
from ambidex._core import Array
from ambidex._typing import ArrayLike, Axes, DTypeLike, ShapeLike

__all__ = [
    "fft",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]

_Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None


def fft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The transform along one axis, which is first cut or padded with zeros to `n` points."""
    return _core._fft(x, n, axis, norm)


def ifft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The inverse of `fft`."""
    return _core._ifft(x, n, axis, norm)


def rfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The first `n // 2 + 1` terms of the transform of a real signal, which determine the rest."""
    return _core._rfft(x, n, axis, norm)


def irfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The real signal of `n` points with these terms. For m terms, `n` is `2 * (m - 1)` by default."""
    return _core._irfft(x, n, axis, norm)


def hfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The real transform of a Hermitian signal, from the first half of it. `n` is as for `irfft`."""
    return _core._hfft(x, n, axis, norm)


def ihfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The inverse of `hfft`."""
    return _core._ihfft(x, n, axis, norm)


def fftn(x: ArrayLike, /, s: ShapeLike | None = None, axes: Axes = None, norm: _Norm = "backward") -> Array:
    """`fft` along several axes: by default all, or as many of the last as `s` has lengths."""
    return _core._fftn(x, s, axes, norm)


def ifftn(x: ArrayLike, /, s: ShapeLike | None = None, axes: Axes = None, norm: _Norm = "backward") -> Array:
    """The inverse of `fftn`."""
    return _core._ifftn(x, s, axes, norm)


def rfftn(x: ArrayLike, /, s: ShapeLike | None = None, axes: Axes = None, norm: _Norm = "backward") -> Array:
    """`fftn` of a real signal, with the last of the axes halved as by `rfft`."""
    return _core._rfftn(x, s, axes, norm)


def irfftn(x: ArrayLike, /, s: ShapeLike | None = None, axes: Axes = None, norm: _Norm = "backward") -> Array:
    """The inverse of `rfftn`. `s` gives the lengths of the result."""
    return _core._irfftn(x, s, axes, norm)


def fftfreq(n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: str | None = None) -> Array:
    """The frequency of each term of `fft`, for `n` samples that are `d` apart."""
    return _core._fftfreq(n, d, dtype, device)


def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: str | None = None
) -> Array:
    """The frequency of each term of `rfft`, for `n` samples that are `d` apart."""
    return _core._rfftfreq(n, d, dtype, device)


def fftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    """Moves the term of frequency zero to the middle of each of the axes."""
    return _core._fftshift(x, axes)


def ifftshift(x: ArrayLike, /, axes: Axes = None) -> Array:
    """The inverse of `fftshift`."""
    return _core._ifftshift(x, axes)
