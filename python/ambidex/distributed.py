"""Dense matrices that are spread over the ranks of an MPI communicator. It needs mpi4py.

Element-wise work is local and lazy. Everything else is collective: all the ranks of the grid must call it, in
the same order, and it either returns on all of them or raises the same error on all.
"""

import math
import operator
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from ambidex import _core
from ambidex._core import Array
from ambidex._typing import ArrayLike, DTypeLike, PathLike
from ambidex.linalg import Status

if TYPE_CHECKING:
    from mpi4py import MPI

try:
    import ambidex._distributed as _distributed
except ModuleNotFoundError:
    raise ImportError(
        "This Ambidex was built without MPI, as every self-contained wheel is. "
        "In its source folder, run: tools/install-packages build python mpi && pip install ."
    ) from None

_NORMS = {"fro": _distributed.Norm.frobenius, 1: _distributed.Norm.one, math.inf: _distributed.Norm.inf}


class Grid:
    """The ranks of `comm`, arranged row by row in a rectangle. Making one is collective.

    `rows` and `columns` are by default as nearly equal as they can be. `block` is the side of the blocks that
    are dealt to the ranks. `panel` is the width of a factorisation's steps: by default 1024 with a GPU, and
    256 without.
    """

    def __init__(
        self, comm: "MPI.Comm", *, rows: int = 0, columns: int = 0, block: int = 64, panel: int = 0
    ) -> None:
        from mpi4py import MPI  # Importing it starts MPI, which is for the program to do.

        if not isinstance(comm, MPI.Comm):
            raise TypeError(f"Grid: expected a communicator such as MPI.COMM_WORLD, but got {comm!r}")
        self._handle = _distributed.make_grid(comm.py2f(), rows, columns, block, panel)
        self.rank = self._handle.rank
        self.rows, self.columns, self.block, self.panel = self._handle.options
        self.size = self.rows * self.columns

    def __repr__(self) -> str:
        return f"<Grid of {self.rows} x {self.columns} ranks, block {self.block}, panel {self.panel}>"


def _binary(function: Callable[[Any, Any], Any], reflected: bool = False) -> Callable[[Any, Any], "Matrix"]:
    def method(self: "Matrix", other: Any) -> "Matrix":
        return map(function, other, self) if reflected else map(function, self, other)

    return method


class Matrix:
    """A block-cyclic matrix, or a vector, which never changes. `local` holds this rank's elements.

    Operators and NumPy's ufuncs work element by element. Another operand is a Matrix of the same grid and
    shape, or a number or an array that is the same on all ranks, and broadcasts.
    """

    __slots__ = ("_handle", "grid")

    def __init__(self, grid: Grid, shape: Sequence[int], local: ArrayLike) -> None:
        self.grid = grid
        self._handle = _distributed.from_local(grid._handle, tuple(shape), local)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._handle.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._handle.align_matrix(self._handle).dtype

    @property
    def row_indices(self) -> Array:
        """The rows that this rank holds."""
        return self._handle.row_indices()

    @property
    def column_indices(self) -> Array:
        """The columns that this rank holds."""
        return self._handle.column_indices()

    @property
    def local(self) -> Array:
        """A copy of the elements at those rows and columns, which shares memory until it is written."""
        return self._handle.local()

    @property
    def T(self) -> "Matrix":
        return _wrap(_distributed.transpose(self._handle), self)

    def astype(self, dtype: DTypeLike) -> "Matrix":
        return map(lambda x: x.astype(dtype), self)

    def gather(self) -> Array:
        """The whole matrix, on every rank."""
        return _distributed.gather(self._handle)

    def sum(self, axis: int | None = None) -> Array:
        return _distributed.sum(self._handle, axis)

    def min(self, axis: int | None = None) -> Array:
        return _distributed.min(self._handle, axis)

    def max(self, axis: int | None = None) -> Array:
        return _distributed.max(self._handle, axis)

    def diagonal(self) -> Array:
        return _distributed.diagonal(self._handle)

    def __repr__(self) -> str:
        return f"<Matrix of shape {self.shape} and type {self.dtype} on {self.grid!r}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("no rank holds the whole of a distributed matrix. Use x.local, or x.gather() on all")

    def __bool__(self) -> NoReturn:
        raise TypeError("a distributed matrix has no truth value. Reduce it first, as in x.max()")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc.nout != 1:
            return NotImplemented
        return matmul(*operands) if ufunc is np.matmul else map(ufunc, *operands)

    def __matmul__(self, other: "Matrix") -> "Matrix":
        return matmul(self, other)

    def __neg__(self) -> "Matrix":
        return map(operator.neg, self)

    def __abs__(self) -> "Matrix":
        return map(operator.abs, self)

    def __invert__(self) -> "Matrix":
        return map(operator.invert, self)

    __add__, __radd__ = _binary(operator.add), _binary(operator.add, True)
    __sub__, __rsub__ = _binary(operator.sub), _binary(operator.sub, True)
    __mul__, __rmul__ = _binary(operator.mul), _binary(operator.mul, True)
    __truediv__, __rtruediv__ = _binary(operator.truediv), _binary(operator.truediv, True)
    __pow__, __rpow__ = _binary(operator.pow), _binary(operator.pow, True)
    __and__, __rand__ = _binary(operator.and_), _binary(operator.and_, True)
    __or__, __ror__ = _binary(operator.or_), _binary(operator.or_, True)
    __lt__, __le__ = _binary(operator.lt), _binary(operator.le)
    __gt__, __ge__ = _binary(operator.gt), _binary(operator.ge)
    __eq__, __ne__ = _binary(operator.eq), _binary(operator.ne)  # type: ignore[assignment]


class Outcome(NamedTuple):
    """A result, with its reciprocal condition number and what the plain form would raise or warn."""

    value: Matrix
    rcond: float
    status: Status
    message: str


def _wrap(handle: _distributed.Matrix, home: Grid | Matrix) -> Matrix:
    result = Matrix.__new__(Matrix)
    result.grid, result._handle = home.grid if isinstance(home, Matrix) else home, handle
    return result


def _handles(operation: str, *operands: Matrix) -> list[_distributed.Matrix]:
    for x in operands:
        if not isinstance(x, Matrix):
            raise TypeError(f"{operation}: got {type(x).__name__}, not a Matrix. Pass distribute(grid, x)")
    return [x._handle for x in operands]


def _outcome(parts: tuple[_distributed.Matrix, float, int, str], operand: Matrix) -> Outcome:
    value, rcond, status, message = parts
    return Outcome(_wrap(value, operand), rcond, Status(status), message)


def distribute(grid: Grid, whole: ArrayLike) -> Matrix:
    """This rank's part of an array that is the same on all ranks."""
    return _wrap(_distributed.distribute(grid._handle, whole), grid)


def from_function(grid: Grid, shape: Sequence[int], element: Callable[..., ArrayLike]) -> Matrix:
    """The matrix whose element (i, j) is `element(i, j)`, or the vector of `element(i)`, for index arrays."""
    model = Matrix(grid, shape, 0)
    indices = [_core.arange(extent) for extent in shape]
    if len(indices) == 2:
        indices[0] = indices[0][:, None]
    return _wrap(model._handle.with_aligned(element(*(model._handle.align_array(i) for i in indices))), grid)


def map(function: Callable[..., ArrayLike], *operands: Any) -> Matrix:
    """Applies an element-wise function of arrays to matrices, arrays and numbers."""
    model = next((x for x in operands if isinstance(x, Matrix)), None)
    if model is None:
        raise TypeError("map: no operand is a Matrix. Pass distribute(grid, x)")
    handle = model._handle

    def aligned(x: Any) -> Any:
        if isinstance(x, Matrix):
            return handle.align_matrix(x._handle)
        return x if isinstance(x, int | float | complex) else handle.align_array(x)

    return _wrap(handle.with_aligned(function(*(aligned(x) for x in operands))), model)


def load(grid: Grid, path: PathLike, *, dtype: DTypeLike | None = None) -> Matrix:
    """Reads a .npy file, of which each rank reads a share."""
    return _wrap(_distributed.load(grid._handle, os.fsencode(path), dtype), grid)


def save(path: PathLike, x: Matrix) -> None:
    """Writes a .npy file in the same way. It appears whole or not at all."""
    _distributed.save(os.fsencode(path), *_handles("save", x))


def norm(x: Matrix, ord: str | float = "fro") -> float:
    """The orders are "fro", 1 and inf. A vector counts as one column."""
    if ord not in _NORMS:
        raise ValueError(f'norm: ord is {ord!r}, but a distributed matrix has only "fro", 1 and inf')
    (handle,) = _handles("norm", x)
    return _distributed.norm(handle, _NORMS[ord])


def matmul(a: Matrix, b: Matrix) -> Matrix:
    """The matrix product. One operand may be a vector."""
    return _wrap(_distributed.matmul(*_handles("matmul", a, b)), a)


def inv(a: Matrix) -> Matrix:
    """Raises and warns as `ambidex.linalg.inv` does."""
    return _wrap(_distributed.inv(*_handles("inv", a)), a)


def solve(a: Matrix, b: Matrix) -> Matrix:
    """Raises and warns as `ambidex.linalg.solve` does."""
    return _wrap(_distributed.solve(*_handles("solve", a, b)), a)


def cholesky(a: Matrix, *, upper: bool = False) -> Matrix:
    """The factor of one triangle, from that triangle of `a` alone."""
    (handle,) = _handles("cholesky", a)
    return _wrap(_distributed.cholesky(handle, bool(upper)), a)


def lstsq(a: Matrix, b: Matrix) -> Matrix:
    """The shortest x that brings `a @ x` nearest to `b`. Raises SingularMatrix unless `a` has full rank."""
    return _wrap(_distributed.lstsq(*_handles("lstsq", a, b)), a)


def try_inv(a: Matrix) -> Outcome:
    """`inv` that neither raises nor warns over the values. A failure's value is NaN."""
    return _outcome(_distributed.try_inv(*_handles("inv", a)), a)


def try_solve(a: Matrix, b: Matrix) -> Outcome:
    """The same for `solve`."""
    return _outcome(_distributed.try_solve(*_handles("solve", a, b)), a)


def try_cholesky(a: Matrix, *, upper: bool = False) -> Outcome:
    """The same for `cholesky`."""
    (handle,) = _handles("cholesky", a)
    return _outcome(_distributed.try_cholesky(handle, bool(upper)), a)


def try_lstsq(a: Matrix, b: Matrix) -> Outcome:
    """The same for `lstsq`."""
    return _outcome(_distributed.try_lstsq(*_handles("lstsq", a, b)), a)
