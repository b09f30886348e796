"""The array class: its attributes, conversions and protocols. _methods.py adds the rest."""

import copy
import operator
import sys
import types
import weakref
from collections.abc import Callable, Collection
from typing import Any, SupportsIndex

import numpy

from ambidex import _core
from ambidex._origins import is_users
from ambidex.numpy import _dask, _host, _printing
from ambidex.numpy._flags import flagsobj
from ambidex.numpy._function import counterpart


class StandIn(type):
    """The class of a class that stands in for one of NumPy's, which it names as `_original`.

    NumPy's instances count as its own, and a class that derives from it derives from NumPy's instead.
    """

    _original: type

    def __new__(mcs, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any) -> Any:
        if not any(isinstance(base, StandIn) for base in bases):
            return super().__new__(mcs, name, bases, namespace, **options)
        originals = tuple(base._original if isinstance(base, StandIn) else base for base in bases)
        return type(name, originals, namespace, **options)

    def __instancecheck__(cls, instance: Any) -> bool:
        return type(instance) is cls or isinstance(instance, cls._original)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return subclass is cls or issubclass(subclass, cls._original)


_CONVERSIONS = (numpy.atleast_1d, numpy.atleast_2d, numpy.atleast_3d)
_lifelong_loans: dict[int, Any] = {}


def _lent_for_life(x: Any) -> Any:
    """Nothing tells when a bare address falls out of use, so the memory stays put while its owner lives."""
    owner, lent = x if x.base is None else x.base, _core._lend(x)
    if id(owner) not in _lifelong_loans:
        _lifelong_loans[id(owner)] = _core._lend(owner)
        weakref.finalize(owner, _lifelong_loans.pop, id(owner))
    return lent


def _converted(conversion: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def method(self: Any) -> Any:
        return conversion(
            _core._snapshot(self) if self.size == 1 else numpy.broadcast_to(self.dtype.type(), self.shape)
        )

    return method


class ndarray(_core._Ndarray, metaclass=StandIn):
    """NumPy's array, on the CPU or the GPU. NumPy's own arrays count as instances too."""

    __slots__ = ()
    __module__ = "ambidex.numpy"
    __array_priority__ = 0.0
    _original = numpy.ndarray
    device = "cpu"

    def __new__(cls, *arguments: Any, **options: Any) -> Any:
        if cls is not ndarray:
            return numpy.ndarray.__new__(cls, *arguments, **options)  # type: ignore[type-var]
        return _host.run(numpy.ndarray, arguments, options)

    def __class_getitem__(cls, parameters: Any) -> types.GenericAlias:
        return types.GenericAlias(cls, parameters)

    @property
    def itemsize(self) -> int:
        return int(self.dtype.itemsize)

    @property
    def nbytes(self) -> int:
        return int(self.size * self.dtype.itemsize)

    @property
    def strides(self) -> tuple[int, ...]:
        return _core._strides(self)

    @property
    def flags(self) -> flagsobj:
        return flagsobj(self)

    @property
    def base(self) -> Any:
        return _core._parent(self)

    @property
    def data(self) -> memoryview:
        return memoryview(_core._lend(self))

    @property
    def ctypes(self) -> Any:
        return _lent_for_life(self).ctypes

    @property
    def __array_interface__(self) -> Any:
        return _lent_for_life(self).__array_interface__

    @property
    def location(self) -> str:
        """Evaluates the array, then says "gpu" if the GPU holds its values, else "cpu"."""
        return _core._as_array(self).location

    @property
    def mT(self) -> Any:
        return counterpart(numpy.matrix_transpose)(self)

    @property
    def real(self) -> Any:
        return _core._part(self, False) if self.dtype.kind == "c" else self

    @real.setter
    def real(self, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Any:
        if self.dtype.kind == "c":
            return _core._part(self, True)
        zeros = _core._own(_core.zeros(self.shape, self.dtype))
        _core._set_writable(zeros, False)
        return zeros

    @imag.setter
    def imag(self, value: Any) -> None:
        if self.dtype.kind != "c":
            raise TypeError("array does not have imaginary part to set")
        self.imag[...] = value

    __bool__ = _converted(bool)
    __int__ = _converted(int)
    __float__ = _converted(float)
    __complex__ = _converted(complex)
    __index__ = _converted(operator.index)

    def __contains__(self, value: Any) -> bool:
        return bool(counterpart(numpy.any)(self == value))

    def __repr__(self) -> str:
        return _printing.representation(self)

    def __str__(self) -> str:
        return _printing.text(self)

    def __format__(self, specification: str) -> str:
        return format(_core._snapshot(self), specification) if specification else str(self)

    def item(self, *position: Any) -> Any:
        if not position:
            return _converted(numpy.ndarray.item)(self)
        key = position[0] if len(position) == 1 else position
        if not isinstance(key, tuple):
            return self.flat[operator.index(key)].item()
        if len(key) != self.ndim:
            return _core._snapshot(self).item(*position)
        return self[tuple(map(operator.index, key))].item()

    def tolist(self) -> Any:
        return _core._snapshot(self).tolist()

    def to_numpy(self) -> Any:
        """`numpy.asarray(self)`. Matplotlib looks for this."""
        return _core._lend(self)

    def __array__(self, dtype: Any = None, *, copy: bool | None = None) -> Any:
        return numpy.array(_core._lend(self), dtype, copy=copy)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def __array_function__(self, function: Any, kinds: Collection[type], arguments: Any, options: Any) -> Any:
        if id(function) == id(_host.running.function):
            return function._implementation(*arguments, **options)
        # A library calls these to make sure of NumPy's own class, as SciPy does with what a callback returns.
        if function in _CONVERSIONS and not is_users(sys._getframe(1).f_globals):
            return function(*(_core._lend(x) if type(x) is ndarray else x for x in arguments), **options)
        return counterpart(function)(*arguments, **options)

    def __array_namespace__(self, *, api_version: str | None = None) -> types.ModuleType:
        numpy.empty(0).__array_namespace__(api_version=api_version)  # type: ignore[arg-type]
        return sys.modules["ambidex.numpy"]

    def to_device(self, device: Any, /, *, stream: None = None) -> Any:
        numpy.empty(0).to_device(device, stream=stream)
        return self

    def __dlpack__(self, **options: Any) -> Any:
        return _core._as_array(self).__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _core._as_array(self).__dlpack_device__()

    def __copy__(self) -> Any:
        return _core._copy_like(self, (self,))

    def __deepcopy__(self, memo: Any) -> Any:
        return copy.copy(self)

    def __reduce__(self) -> Any:
        return _core._lend(self).__reduce__()

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """NumPy's own pickle, which opens without Ambidex. But a chunk stays ours on its way to a worker."""
        if _dask.is_sending():
            return _dask.receive, (_core._snapshot(self),)
        return _core._lend(self).__reduce_ex__(protocol)

    def __sizeof__(self) -> int:
        return object.__sizeof__(self) + (self.nbytes if self.base is None else 0)


_core._use_class(ndarray)
