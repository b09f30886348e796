"""What the array API standard lets a client ask about the namespace."""

from typing import Any

import numpy as np

from ambidex import _core


class NamespaceInfo:
    """The answers of `__array_namespace_info__()`."""

    def capabilities(self) -> dict[str, bool | int]:
        """The optional features of the standard that are present."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": _core._max_ndim}

    def default_device(self) -> str:
        """The one logical device, which stands for the CPU and the GPU together."""
        return _core._logical_device

    def devices(self) -> list[str]:
        """A list of the one logical device."""
        return [self.default_device()]

    def default_dtypes(self, *, device: str | None = None) -> dict[str, np.dtype[Any]]:
        """The type that each kind of Python number becomes."""
        _core._check_device(device)
        return {
            "real floating": np.dtype(np.float64),
            "complex floating": np.dtype(np.complex128),
            "integral": np.dtype(np.int64),
            "indexing": np.dtype(np.int64),
        }

    def dtypes(
        self, *, device: str | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, np.dtype[Any]]:
        """The element types by name: all of them, or those of `kind`."""
        _core._check_device(device)
        return {dtype.name: dtype for dtype in _core._dtypes() if kind is None or np.isdtype(dtype, kind)}


def __array_namespace_info__() -> NamespaceInfo:
    """The namespace's capabilities, devices and element types."""
    return NamespaceInfo()
