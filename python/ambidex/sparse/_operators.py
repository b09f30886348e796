"""Matrices that are known by their products, and preconditioners."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from ambidex import _core
from ambidex._core import Array, _Operator
from ambidex._importing import asarray
from ambidex._typing import ArrayLike, DTypeLike
from ambidex.sparse._array import MatrixLike, csr_array, issparse, matrix_of

OperatorLike: TypeAlias = Any  # A matrix, or any object with `shape` and `matvec`.
_Product: TypeAlias = Callable[[Array], ArrayLike]


class LinearOperator:
    """A matrix that is known by `matvec`, its product with a vector.

    `rmatvec` is the product with its conjugate transpose, which only `lsqr` needs. Without a `dtype`,
    `matvec` is called once to find it. A subclass may define `_matvec` and `_rmatvec` instead.
    """

    __module__ = "ambidex.sparse.linalg"
    __array_ufunc__ = None
    ndim = 2

    def __init__(
        self,
        shape: Sequence[SupportsIndex],
        matvec: _Product | None = None,
        rmatvec: _Product | None = None,
        matmat: _Product | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        self.shape = tuple(map(operator.index, shape))
        if len(self.shape) != 2 or min(self.shape) < 0:
            raise ValueError(f"LinearOperator: shape {self.shape} is not that of a matrix")
        self._functions = {"matvec": matvec, "rmatvec": rmatvec}
        self._matmat = matmat
        if dtype is None:
            dtype = self.matvec(_core.zeros(self.shape[1])).dtype
        self.dtype: np.dtype[Any] = np.dtype(dtype)

    def _native(self) -> _Operator | None:
        """The library's own form, if it has one that needs no calls to Python."""
        return None

    def _call(self, name: str, x: Array) -> ArrayLike:
        function = self._functions[name]
        if function is None:
            raise ValueError(f"{name}: the operator was made without that function")
        return function(x)

    def _matvec(self, x: Array) -> ArrayLike:
        return self._call("matvec", x)

    def _rmatvec(self, x: Array) -> ArrayLike:
        return self._call("rmatvec", x)

    def _apply(self, x: Array, adjoint: bool) -> Array:
        if (native := self._native()) is not None:
            return native.apply(x, adjoint)
        name, function = ("rmatvec", self._rmatvec) if adjoint else ("matvec", self._matvec)
        rows, columns = self.shape[::-1] if adjoint else self.shape
        if x.ndim not in (1, 2) or x.shape[0] != columns:
            raise ValueError(
                f"{name}: the operator takes vectors of {columns} elements, but got shape {x.shape}"
            )
        if x.ndim == 2 and self._matmat is not None and not adjoint:
            return asarray(self._matmat(x))
        if x.ndim == 2:
            images = [self._apply(column, adjoint) for column in _core.unstack(x, axis=1)]
            return _core.stack(images, axis=1) if images else _core.zeros((rows, 0), dtype=self.dtype)
        y = asarray(function(x))
        if y.shape not in ((rows,), (rows, 1)):
            raise ValueError(
                f"{name}: the function gave shape {y.shape}, but the operator's shape calls for ({rows},)"
            )
        return y if y.ndim == 1 else y[:, 0]

    def matvec(self, x: ArrayLike) -> Array:
        """The product with a vector, or with each column of a matrix."""
        return self._apply(asarray(x), False)

    def rmatvec(self, x: ArrayLike) -> Array:
        """The same for the conjugate transpose."""
        return self._apply(asarray(x), True)

    matmat = dot = __call__ = __matmul__ = matvec

    @property
    def H(self) -> "LinearOperator":
        """The conjugate transpose."""
        return LinearOperator(self.shape[::-1], self.rmatvec, self.matvec, dtype=self.dtype)

    def __repr__(self) -> str:
        return f"<ambidex.sparse.linalg.LinearOperator of shape {self.shape} and type {self.dtype}>"


class _NativeOperator(LinearOperator):
    def __init__(self, native: _Operator, like: csr_array | Array) -> None:
        super().__init__(like.shape, dtype=like.dtype)
        self._operator = native

    def _native(self) -> _Operator:
        return self._operator


def aslinearoperator(A: OperatorLike) -> LinearOperator:
    """From a sparse or dense matrix as it is now, or from any object with `shape` and `matvec`."""
    if isinstance(A, LinearOperator):
        return A
    if issparse(A):
        matrix = matrix_of(A)
        return _NativeOperator(_Operator.of_sparse(matrix), csr_array(matrix))
    if hasattr(A, "matvec"):
        return LinearOperator(A.shape, A.matvec, getattr(A, "rmatvec", None), dtype=getattr(A, "dtype", None))
    if callable(A):
        raise TypeError("a function needs a shape to serve as a matrix. Pass LinearOperator(shape, function)")
    dense = asarray(A, copy=True)
    return _NativeOperator(_Operator.of_dense(dense), dense)


def jacobi(A: MatrixLike) -> LinearOperator:
    """The preconditioner that divides by the diagonal. Pass it to a solver as `M`."""
    matrix = matrix_of(A)
    return _NativeOperator(_Operator.jacobi(matrix), csr_array(matrix))


def smoothed_aggregation(A: MatrixLike) -> LinearOperator:
    """One cycle of algebraic multigrid, for diffusion and matrices like it. Pass it to a solver as `M`."""
    matrix = matrix_of(A)
    return _NativeOperator(_Operator.smoothed_aggregation(matrix), csr_array(matrix))
