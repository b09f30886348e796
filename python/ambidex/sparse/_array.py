"""The sparse array type."""

import importlib
import numbers
import sys
from typing import Any, NoReturn, TypeAlias, overload

import numpy as np

from ambidex import _core
from ambidex._core import Array, _Csr, _Ndarray, _own
from ambidex._importing import asarray
from ambidex._typing import ArrayLike, DTypeLike, Number, ShapeLike

MatrixLike: TypeAlias = Any  # A csr_array, any SciPy sparse object, or a dense matrix.


def issparse(x: object) -> bool:
    """Whether `x` is a sparse matrix of Ambidex's or of SciPy's."""
    scipy_sparse = sys.modules.get("scipy.sparse")
    return isinstance(x, csr_array) or (scipy_sparse is not None and scipy_sparse.issparse(x))


def floating(dtype: DTypeLike) -> np.dtype[Any]:
    checked: np.dtype[Any] = np.dtype(_core._checked_dtype(dtype))
    if checked.kind not in "fc":
        raise TypeError(f"a sparse matrix has a floating type, so it cannot be {checked}")
    return checked


def _from_tuple(parts: tuple[Any, ...], shape: ShapeLike | None, dtype: DTypeLike | None) -> _Csr:
    if all(isinstance(part, numbers.Integral) for part in parts):
        return _Csr.zeros(parts, np.float64)
    if len(parts) == 3:
        return _Csr.from_csr(asarray(parts[0], dtype), parts[1], parts[2], shape)
    try:
        data, (rows, columns) = parts
    except (TypeError, ValueError):
        raise TypeError(
            "csr_array: a tuple must be (rows, columns), (data, (row, col)) or (data, indices, indptr)"
        ) from None
    return _Csr.from_coordinates(asarray(data, dtype), rows, columns, shape)


def matrix_of(x: MatrixLike) -> _Csr:
    """The library's own form of a matrix."""
    if isinstance(x, csr_array):
        return x._current()
    if not issparse(x):
        return _Csr.from_dense(x)
    if x.ndim != 2:
        raise ValueError(f"csr_array: a sparse matrix has two axes, so it cannot have shape {x.shape}")
    if x.format == "csr":
        return _Csr.from_csr(x.data, x.indices, x.indptr, x.shape)
    entries = x.tocoo()
    return _Csr.from_coordinates(entries.data, entries.row, entries.col, x.shape)


def _read_only(x: Array) -> Array:
    return _core.broadcast_to(x, x.shape)


def _like(operand: object, product: Array) -> Any:
    """A product with an array of `ambidex.numpy` is another, as one with NumPy's is in SciPy."""
    return _own(product) if isinstance(operand, _Ndarray) else product


def _is_dense(x: object) -> bool:
    return isinstance(x, Array | _Ndarray | np.ndarray | np.generic | numbers.Number | list | tuple)


class csr_array:
    """A sparse matrix in compressed rows, of a floating type. Integers and booleans become float64.

    `arg1` is a dense matrix, any SciPy sparse object, a shape, `(data, (row, col))` or `(data, indices,
    indptr)`. Entries may come in any order, and those at one place add up. The input is always copied. Any
    result with fewer than two axes is a dense array.
    """

    __module__ = "ambidex.sparse"
    __array_ufunc__ = None  # NumPy leaves its operators to this class.
    __array_priority__ = 101.0
    ndim = 2
    format = "csr"

    _matrix: _Csr
    _data: Array | None = None  # The values, once the user has had them and so may write to them.

    def __init__(
        self,
        arg1: MatrixLike,
        shape: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
    ) -> None:
        wanted = None if dtype is None else floating(dtype)
        if isinstance(arg1, tuple):
            self._matrix = _from_tuple(arg1, shape, wanted)
        else:
            self._matrix = arg1 if isinstance(arg1, _Csr) else matrix_of(arg1)
        if shape is not None and not np.array_equal(np.asarray(shape), self.shape):
            raise ValueError(f"csr_array: the shape is given as {shape}, but the matrix has {self.shape}")
        if wanted is not None:
            self._matrix = self._matrix.with_data(self._matrix.data().astype(wanted, copy=False))

    def _current(self) -> _Csr:
        if self._data is not None:
            self._matrix = self._matrix.with_data(self._data)
        return self._matrix

    def _values(self) -> Array:
        return self._matrix.data() if self._data is None else self._data

    def _with(self, data: Array) -> "csr_array":
        return csr_array(self._matrix.with_data(data))

    @property
    def shape(self) -> tuple[int, int]:
        return self._matrix.extent(False), self._matrix.extent(True)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._matrix.type_name())

    @property
    def nnz(self) -> int:
        """The number of entries, including any that hold zero."""
        return self._matrix.nnz()

    @property
    def data(self) -> Array:
        """The value of each entry, row by row. Writing to it changes the matrix."""
        if self._data is None:
            self._data = self._matrix.data()
        return self._data

    @data.setter
    def data(self, values: ArrayLike) -> None:
        if values is not self._data:
            self._matrix, self._data = self._matrix.with_data(values), None

    @property
    def indices(self) -> Array:
        """The column of each entry. They ascend within a row. It is read-only."""
        return _read_only(self._matrix.indices())

    @property
    def indptr(self) -> Array:
        """Row i has the entries from `indptr[i]` to below `indptr[i + 1]`. It is read-only."""
        return _read_only(self._matrix.indptr())

    def __repr__(self) -> str:
        return f"<ambidex.sparse.csr_array of shape {self.shape}, with {self.nnz} {self.dtype} entries>"

    def __reduce__(self) -> tuple[Any, ...]:
        return csr_array, ((self._values(), self._matrix.indices(), self._matrix.indptr()), self.shape)

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError("a sparse matrix does not become dense by itself. Call toarray(), or to_scipy()")

    def __eq__(self, other: object) -> bool:
        if not issparse(other) and not _is_dense(other):
            return NotImplemented
        raise TypeError("sparse matrices cannot be compared element by element. Test (a - b).nnz == 0")

    def toarray(self) -> Array:
        return self._current().to_dense()

    def to_scipy(self) -> Any:
        """A copy, as a `scipy.sparse.csr_array`."""
        parts = tuple(np.array(part) for part in (self._values(), self.indices, self.indptr))
        return importlib.import_module("scipy.sparse").csr_array(parts, shape=self.shape)

    def tocsr(self, copy: bool = False) -> "csr_array":
        return self.copy() if copy else self

    def copy(self) -> "csr_array":
        return csr_array(self._current())

    def astype(self, dtype: DTypeLike) -> "csr_array":
        return csr_array(self._current(), dtype=dtype)

    def transpose(self) -> "csr_array":
        """The first call computes it, and the matrix keeps it for later ones."""
        return csr_array(self._current().transpose())

    @property
    def T(self) -> "csr_array":
        return self.transpose()

    def eliminate_zeros(self) -> None:
        """Removes the entries that hold zero."""
        self._matrix, self._data = self._current().eliminate_zeros(), None

    def nonzero(self) -> tuple[Array, Array]:
        kept = self._current().eliminate_zeros()
        return kept.row_indices(), kept.indices()

    def count_nonzero(self) -> int:
        return int(_core.count_nonzero(self._values()))

    def diagonal(self, k: int = 0) -> Array:
        return self._current().diagonal(k)

    def trace(self, offset: int = 0) -> Array:
        return _core.sum(self.diagonal(offset))

    def sum(self, axis: int | None = None) -> Array:
        return self._current().sum(axis)

    def mean(self, axis: int | None = None) -> Array:
        return self._current().mean(axis)

    def min(self, axis: int | None = None) -> Array:
        return self._current().min(axis)

    def max(self, axis: int | None = None) -> Array:
        return self._current().max(axis)

    def __getitem__(self, key: Any) -> Any:
        """Indexes as NumPy does, with an integer, a slice, a mask or a vector for each axis."""
        parts = [*key, slice(None)][: max(len(key), 2)] if isinstance(key, tuple) else [key, slice(None)]
        if len(parts) != 2 or any(part is None for part in parts):
            raise IndexError("index: a sparse matrix has two axes, and cannot gain any")
        rows, columns = (slice(None) if part is ... else part for part in parts)
        matrix = self._current()
        if not isinstance(rows, slice) and not isinstance(columns, slice):
            return matrix.elements(rows, columns)
        if not (isinstance(rows, slice) and rows == slice(None)):
            matrix = matrix.take_rows(rows)
        if not (isinstance(columns, slice) and columns == slice(None)):
            matrix = matrix.take_columns(columns)
        if any(not isinstance(part, slice) and asarray(part).ndim == 0 for part in (rows, columns)):
            return _core.reshape(matrix.to_dense(), -1)
        return csr_array(matrix)

    def __neg__(self) -> "csr_array":
        return self._with(-self._values())

    def __abs__(self) -> "csr_array":
        return self._with(abs(self._values()))

    def conj(self) -> "csr_array":
        return self._with(_core.conj(self._values()))

    @property
    def real(self) -> "csr_array":
        return self._with(_core.real(self._values()))

    @property
    def imag(self) -> "csr_array":
        return self._with(_core.imag(self._values()))

    def __pow__(self, exponent: float) -> "csr_array":
        """Element by element."""
        if not exponent > 0:
            raise ValueError(f"pow: an exponent of {exponent} would fill in every zero. Call toarray() first")
        return self._with(self._values() ** exponent)

    def _sum_with(self, other: Any, subtracts: bool) -> Any:
        if issparse(other):
            return csr_array((_Csr.subtract if subtracts else _Csr.add)(self._current(), matrix_of(other)))
        if not _is_dense(other):
            return NotImplemented
        if asarray(other).ndim > 0:
            return (_core.subtract if subtracts else _core.add)(self.toarray(), other)
        if other != 0:
            raise ValueError(f"add: adding {other} would fill in every zero. Call toarray() first")
        return self.copy()

    def __add__(self, other: MatrixLike) -> Any:
        """The sum with a dense array is dense."""
        return self._sum_with(other, False)

    def __radd__(self, other: MatrixLike) -> Any:
        return self._sum_with(other, False)

    def __sub__(self, other: MatrixLike) -> Any:
        return self._sum_with(other, True)

    def __rsub__(self, other: MatrixLike) -> Any:
        return (-self)._sum_with(other, False)

    def multiply(self, other: MatrixLike) -> "csr_array":
        """Element by element. A dense operand broadcasts to this shape, and meets only the entries."""
        if issparse(other):
            return csr_array(self._current().multiply(matrix_of(other)))
        return csr_array(self._current().scale(other))

    def __mul__(self, other: MatrixLike) -> "csr_array":
        return self.multiply(other) if issparse(other) or _is_dense(other) else NotImplemented

    __rmul__ = __mul__

    def __truediv__(self, other: ArrayLike | Number) -> "csr_array":
        return csr_array(self._current().divide(other)) if _is_dense(other) else NotImplemented

    @overload
    def __matmul__(self, other: "csr_array") -> "csr_array": ...  # type: ignore[overload-overlap]
    @overload
    def __matmul__(self, other: ArrayLike) -> Array: ...
    def __matmul__(self, other: MatrixLike) -> Any:
        if _is_dense(other):
            return _like(other, self._current().times_dense(other))
        return (
            csr_array(self._current().times_sparse(matrix_of(other))) if issparse(other) else NotImplemented
        )

    def __rmatmul__(self, other: MatrixLike) -> Any:
        if _is_dense(other):
            return _like(other, self._current().dense_times(other))
        return (
            csr_array(matrix_of(other).times_sparse(self._current())) if issparse(other) else NotImplemented
        )

    dot = __matmul__
