"""Making arrays from other objects."""

from typing import Any

import numpy as np

from ambidex import _core
from ambidex._core import Array
from ambidex._typing import DTypeLike

_DLPACK_CUDA = (2, 13)  # Device memory and managed memory.
_LEGACY_DEFAULT_STREAM = 1
_DTYPES = frozenset(_core._dtypes())


def _is_on_gpu(obj: Any) -> bool:
    return hasattr(obj, "__dlpack_device__") and obj.__dlpack_device__()[0] in _DLPACK_CUDA


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Array:
    """An array over the host or GPU memory of `x`, or over a copy of it if `copy` is true.

    Work on shared memory is finished before each call returns, so it does not fuse.
    """
    _core._check_device(device)
    if isinstance(x, Array):
        return x.copy() if copy else x[...]
    stream = {"stream": _LEGACY_DEFAULT_STREAM} if _is_on_gpu(x) else {}
    try:
        capsule = x.__dlpack__(max_version=(1, 1), **stream)
    except TypeError:  # The producer is older than DLPack 1.0.
        capsule = x.__dlpack__(**stream)
    shared = _core._borrow(capsule)
    return shared.copy() if copy else shared


def _as_numpy(obj: Any, dtype: DTypeLike | None) -> np.ndarray[Any, Any]:
    """`obj` as a NumPy array that the library can read. Conversions that the library has are left to it."""
    is_supported = isinstance(obj, np.ndarray) and obj.dtype in _DTYPES
    host = np.asarray(obj, dtype=None if is_supported else dtype)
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
    elif _is_on_gpu(obj):
        array = from_dlpack(obj, copy=copy is not False)
    elif copy is None or copy:
        array = _core._copy_from(_as_numpy(obj, dtype))
    else:
        host = np.asarray(obj, copy=False)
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
