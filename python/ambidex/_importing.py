"""Making arrays from other objects."""

import sys
from itertools import chain
from typing import Any

import numpy as np

from ambidex import _core
from ambidex._core import Array
from ambidex._numbers import Number
from ambidex._typing import DTypeLike

_DLPACK_HOST = (1, 3)  # Ordinary memory and pinned memory.
_DLPACK_CUDA = (2, 13)  # Device memory and managed memory.
_DLPACK_CPU_DEVICE = (1, 0)
_LEGACY_DEFAULT_STREAM = 1
_DTYPES = frozenset(_core._dtypes())


def refuse_masked(obj: Any, depth: int = 0) -> None:
    """Raises TypeError if a mask hides an element of `obj`, or of arrays up to `depth` lists deep."""
    masked = sys.modules.get(
        "numpy.ma.core"
    )  # Without it there are no masked arrays, and it is slow to import.
    level = [obj]
    while hasattr(masked, "MaskedArray") and level:
        kinds = set(map(type, level))
        if any(issubclass(kind, np.ma.MaskedArray) for kind in kinds) and any(map(np.ma.is_masked, level)):
            raise TypeError(
                "the mask of a NumPy masked array would be lost. "
                "Pass x.filled(value), or x.compressed() for the elements that are not masked"
            )
        if depth == 0 or not any(issubclass(kind, list | tuple) for kind in kinds):
            return
        level = list(chain.from_iterable(item for item in level if isinstance(item, list | tuple)))
        depth -= 1


def _dlpack_device(obj: Any) -> tuple[int, int]:
    return obj.__dlpack_device__() if hasattr(obj, "__dlpack_device__") else _DLPACK_CPU_DEVICE


def _capsule(x: Any, copy: bool | None) -> Any:
    """Memory from the producer `x`, which is asked to bring it to the host if we cannot reach it."""
    kind, number = _dlpack_device(x)
    is_on_our_gpu = kind in _DLPACK_CUDA and number == 0 and _core.gpu_available()
    stream = {"stream": _LEGACY_DEFAULT_STREAM} if is_on_our_gpu else {}
    wishes: dict[str, Any] = {} if copy is None else {"copy": copy}
    if not is_on_our_gpu and kind not in _DLPACK_HOST:
        wishes["dl_device"] = _DLPACK_CPU_DEVICE
    try:
        return x.__dlpack__(max_version=(1, 1), **stream, **wishes)
    except TypeError:  # The producer is older than DLPack 1.0.
        return x.__dlpack__(**stream)
    except BufferError:
        if not copy:
            raise
    return _capsule(x, None)  # A producer that cannot copy may still share.


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Array:
    """An array over the host or GPU memory of `x`, or over a copy of it if `copy` is true.

    Memory on any other device is copied to the host by its producer, unless `copy` is false.
    Work on shared memory is finished before each call returns, so it does not fuse.
    """
    _core._check_device(device)
    if isinstance(x, Array | _core._Ndarray):
        return asarray(x, copy=True) if copy else _core._as_array(x)
    refuse_masked(x)
    shared = _core._borrow(_capsule(x, copy))
    # Even the producer's own copy is foreign memory, on which work would not fuse.
    return shared.copy() if copy else shared


def _as_numpy(obj: Any, dtype: DTypeLike | None) -> np.ndarray[Any, Any]:
    """`obj` as a NumPy array that the library can read. Conversions that the library has are left to it."""
    is_supported = isinstance(obj, np.ndarray) and obj.dtype in _DTYPES
    converted = np.asanyarray(obj, dtype=None if is_supported else dtype)
    if type(converted) is not np.ndarray:
        refuse_masked(converted)
    elif converted.ndim > 1 and converted is not obj:
        refuse_masked(obj, converted.ndim - 1)  # NumPy itself warns of a single masked number in a list.
    host = np.asarray(converted)
    native = _core._checked_dtype(host.dtype)
    if host.dtype == native and host.flags.aligned and not any(step % host.itemsize for step in host.strides):
        return host
    return host.astype(native)


def asarray(
    obj: Any, /, dtype: DTypeLike | None = None, *, device: str | None = None, copy: bool | None = None
) -> Array:
    """An array from another array, a buffer, a number or nested sequences.

    An Ambidex array of the right type is returned as it is, unless `copy` is true. Anything else is copied,
    unless `copy` is false: then its memory is shared, or ValueError is raised.
    """
    _core._check_device(device)
    if isinstance(obj, Array):
        array = obj
    elif type(obj) is Number:
        array = obj._as_array()
    elif isinstance(obj, _core._Ndarray):
        array = obj = _core._as_array(obj)
    elif _dlpack_device(obj)[0] in _DLPACK_CUDA:
        array = from_dlpack(obj, copy=False) if copy is False else from_dlpack(obj).copy()
    elif copy is None or copy:
        array = _core._copy_from(_as_numpy(obj, dtype))
    else:
        foreign = np.asanyarray(obj, copy=False)
        refuse_masked(foreign)
        host = np.asarray(foreign)
        if _as_numpy(host, None) is not host:
            raise ValueError(
                "asarray: unaligned or byte-swapped memory cannot be shared. Leave out copy=False"
            )
        array = _core._borrow(host)
    if dtype is None or array.dtype == _core._checked_dtype(dtype):
        return array.copy() if copy and array is obj else array
    if copy is False:
        raise ValueError(
            f"asarray: converting {array.dtype} to {np.dtype(dtype)} needs a copy, but copy=False"
        )
    return array.astype(dtype)


asarray.__module__ = "ambidex"  # Pickles name this function.
