"""`ndarray.flags`: what NumPy would say of an array's memory, which may not even exist yet."""

from ambidex import _core
from ambidex.numpy._typing import Array

_LISTED = ("C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ALIGNED", "WRITEBACKIFCOPY")
_NAMES = (*_LISTED, "CONTIGUOUS", "FORTRAN", "FNC", "FORC", "BEHAVED", "CARRAY", "FARRAY")
_SHORT_NAMES = ("C", "F", "O", "W", "A", "X", "C", "F", "FNC", "FORC", "B", "CA", "FA")
_KEYS = {key: name.lower() for name, short in zip(_NAMES, _SHORT_NAMES, strict=True) for key in (name, short)}


class flagsobj:
    __slots__ = ("_array",)
    aligned = True
    writebackifcopy = False

    def __init__(self, array: Array) -> None:
        self._array = array

    def _is_packed(self, direction: int) -> bool:
        array = self._array
        expected = array.itemsize
        for extent, stride in zip(array.shape[::direction], array.strides[::direction], strict=True):
            if extent != 1 and stride != expected:
                return bool(array.size == 0)
            expected *= extent
        return True

    @property
    def c_contiguous(self) -> bool:
        return self._is_packed(-1)

    @property
    def f_contiguous(self) -> bool:
        return self._is_packed(1)

    contiguous = c_contiguous
    fortran = f_contiguous

    @property
    def owndata(self) -> bool:
        return self._array.base is None and not _core._is_foreign(self._array)

    @property
    def writeable(self) -> bool:
        return _core._is_writable(self._array)

    @writeable.setter
    def writeable(self, value: object) -> None:
        _core._set_writable(self._array, bool(value))

    behaved = writeable

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def forc(self) -> bool:
        return self.f_contiguous or self.c_contiguous

    @property
    def carray(self) -> bool:
        return self.writeable and self.c_contiguous

    @property
    def farray(self) -> bool:
        return self.writeable and self.fnc

    @property
    def num(self) -> int:
        bits = {
            "c_contiguous": 0x1,
            "f_contiguous": 0x2,
            "owndata": 0x4,
            "aligned": 0x100,
            "writeable": 0x400,
        }
        return sum(bit for name, bit in bits.items() if getattr(self, name))

    def __getitem__(self, key: str) -> bool:
        return bool(getattr(self, _KEYS[key]))

    def __setitem__(self, key: str, value: object) -> None:
        setattr(self, _KEYS[key], value)

    def __eq__(self, other: object) -> bool:
        return self.num == getattr(other, "num", None)

    def __repr__(self) -> str:
        return "".join(f"  {name} : {self[name]}\n" for name in _LISTED)
