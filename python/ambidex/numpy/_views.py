"""The functions that give views.

Most of them only compute strides. NumPy does that itself, on an outline of the array that has no elements,
so its arguments and errors need no second telling.
"""

from collections.abc import Callable
from typing import Any

import numpy
from numpy.lib import stride_tricks

from ambidex import _core
from ambidex.numpy._function import NoArrayWork, define, native, require
from ambidex.numpy._operands import aliased, core, extents, in_order, operand, own
from ambidex.numpy._typing import Array, ArrayLike, Implementation, ShapeLike


def rearranged(x: Array, cut: Callable[[Any], Any]) -> Any:
    """The view, or the views, that `cut` takes of a NumPy array."""
    outline = cut(_core._outline(x))
    if isinstance(outline, list | tuple):
        return type(outline)(_core._view_like(x, each) for each in outline)
    return _core._view_like(x, outline)


def _by_outline(original: Implementation) -> Implementation:
    def view(x: ArrayLike, /, *arguments: Any, **options: Any) -> Any:
        return rearranged(aliased(x), lambda outline: original(outline, *arguments, **options))

    return view


for _module, _names in (
    (
        numpy,
        """transpose matrix_transpose swapaxes moveaxis rollaxis squeeze expand_dims fliplr flipud rot90
        diagonal broadcast_to array_split hsplit vsplit dsplit""",
    ),
    (numpy.linalg, "diagonal matrix_transpose"),
    (stride_tricks, "sliding_window_view"),
):
    for _name in _names.split():
        define(_name, _by_outline(getattr(_module, _name)), module=_module, computes=False)


@native(computes=False)
def split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    x, parts = aliased(ary), indices_or_sections
    if type(parts) is not int or parts < 1 or x.shape[axis] % parts:
        return list(rearranged(x, lambda outline: numpy.split(outline, parts, axis)))
    before, width = (slice(None),) * (axis % x.ndim), x.shape[axis] // parts
    return [x[(*before, slice(i * width, (i + 1) * width))] for i in range(parts)]


@native(computes=False)
def flip(m: ArrayLike, axis: Any = None) -> Array:
    x = aliased(m)
    if axis is None:
        return x[(slice(None, None, -1),) * x.ndim]
    return rearranged(x, lambda outline: numpy.flip(outline, axis))


@native(computes=False)
def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    return tuple(own(core.moveaxis(aliased(x), axis, 0)))


def _at_least(rank: int, original: Implementation) -> Implementation:
    def widen(x: ArrayLike) -> Array:
        if isinstance(x, numpy.ndarray):
            return original(x)
        x = operand(x)
        return x if x.ndim >= rank else rearranged(x, original)

    return lambda *arrays: widen(arrays[0]) if len(arrays) == 1 else tuple(map(widen, arrays))


atleast_1d, atleast_2d, atleast_3d = (
    _at_least(rank, getattr(numpy, f"atleast_{rank}d")) for rank in (1, 2, 3)
)
for _rank, _widen in enumerate((atleast_1d, atleast_2d, atleast_3d), 1):
    define(f"atleast_{_rank}d", _widen, computes=False)


@native(computes=False)
def broadcast_arrays(*args: ArrayLike, subok: bool = False) -> tuple[Array, ...]:
    arrays = [aliased(x) for x in args]
    shape = numpy.broadcast_shapes(*(x.shape for x in arrays))
    return tuple(x if x.shape == shape else own(core.broadcast_to(x, shape)) for x in arrays)


@native(module=stride_tricks, computes=False)
def as_strided(
    x: ArrayLike,
    shape: ShapeLike = None,
    strides: ShapeLike = None,
    subok: bool = False,
    writeable: bool = True,
) -> Array:
    x = aliased(x)
    owner = x if x.base is None else x.base
    steps = [
        divmod(stride, owner.itemsize if hasattr(owner, "itemsize") else 0)
        for stride in (x.strides if strides is None else strides)
    ]
    require(not _core._is_foreign(x) and not any(rest for _, rest in steps))
    whole_steps = [step for step, _ in steps]
    return rearranged(
        x, lambda outline: stride_tricks.as_strided(outline, shape, whole_steps, writeable=writeable)
    )


def _reading_order(x: Array, order: str | None) -> str:
    require(order in ("C", "F", "A", None))
    return "F" if order == "F" or (order == "A" and x.flags.fnc) else "C"


@native(computes=False)
def reshape(a: ArrayLike, /, shape: ShapeLike, order: str | None = "C", *, copy: bool | None = None) -> Array:
    x = aliased(a)
    if order == "C" or _reading_order(x, order) == "C":
        return own(core.reshape(x, extents(shape), copy=copy))
    return own(core.reshape(x.T, extents(shape)[::-1], copy=copy)).T


def in_reading_order(x: Array, order: str | None) -> Array:
    """A view whose row-major order is that order of `x`."""
    if order != "K":
        return x.T if _reading_order(x, order) == "F" else x
    steps = [abs(stride) for stride in x.strides]
    return (
        own(core.permute_dims(x, sorted(range(x.ndim), key=lambda axis: -steps[axis])))
        if 0 not in steps
        else x
    )


@native(computes=False)
def ravel(a: ArrayLike, order: str | None = "C") -> Array:
    x = in_reading_order(aliased(a), order)
    return own(core.reshape(x if x.flags.c_contiguous else in_order(x, "C"), -1))


def _part(name: str) -> Implementation:
    def part(val: ArrayLike) -> Array:
        if numpy.isscalar(val):
            raise NoArrayWork
        return getattr(aliased(val), name)

    return part


define("real", _part("real"), computes=False)
define("imag", _part("imag"), computes=False)


@native(computes=False)
def trim_zeros(filt: ArrayLike, trim: str = "fb") -> Array:
    require(not isinstance(filt, list | tuple) and trim in ("f", "b", "fb", "bf"))
    x = aliased(filt)
    require(x.ndim == 1)
    kept = own(core.nonzero(x)[0])
    if kept.size == 0:
        return x[:0]
    return x[kept[0] if "f" in trim else None : kept[-1] + 1 if "b" in trim else None]
