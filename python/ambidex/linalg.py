"""Dense linear algebra. Leading axes are batches, and broadcast."""

import math
from enum import IntEnum
from typing import Literal, NamedTuple

from numpy.linalg import LinAlgError

from ambidex import _core
from ambidex._core import Array, matmul, matrix_transpose, tensordot, vecdot
from ambidex._errors import IllConditionedWarning, NotFinite, NotPositiveDefinite, SingularMatrix
from ambidex._typing import ArrayLike, Axes, DTypeLike

__all__ = [
    "CholeskyFactor",
    "CholeskyOutcome",
    "EigResult",
    "EighResult",
    "IllConditionedWarning",
    "LinAlgError",
    "LstsqResult",
    "LuFactors",
    "LuOutcome",
    "LuResult",
    "NotFinite",
    "NotPositiveDefinite",
    "Outcome",
    "QRResult",
    "SVDResult",
    "SingularMatrix",
    "SlogdetResult",
    "Status",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "expm",
    "inv",
    "lstsq",
    "lu",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "try_cholesky",
    "try_inv",
    "try_lu",
    "try_solve",
    "vecdot",
    "vector_norm",
]

# In the order of the C++ enumeration.
_MATRIX_NORMS = ("fro", "nuc", 1, 2, math.inf, -1, -2, -math.inf)


class Status(IntEnum):
    """How the work on one matrix ended."""

    OK = 0
    ILL_CONDITIONED = 1
    SINGULAR = 2
    NOT_FINITE = 3
    NOT_POSITIVE_DEFINITE = 4
    UNSTABLE = 5


class Outcome(NamedTuple):
    """A result, with each matrix's reciprocal condition number and `Status`. A failed matrix is all NaN."""

    value: Array
    rcond: Array
    status: Array


class LuResult(NamedTuple):
    """`lower @ upper` is the matrix with its rows in the order of `rows`."""

    rows: Array
    lower: Array
    upper: Array


class LuOutcome(NamedTuple):
    """As `Outcome`, except that a singular matrix has its factors too."""

    value: LuResult
    rcond: Array
    status: Array


class CholeskyOutcome(NamedTuple):
    """As `Outcome`, with the order of each matrix's first leading minor that is not positive, or 0."""

    value: Array
    rcond: Array
    status: Array
    failed_minor: Array


class SlogdetResult(NamedTuple):
    """The determinant is `sign * exp(logabsdet)`."""

    sign: Array
    logabsdet: Array


class QRResult(NamedTuple):
    """Q has orthonormal columns, and R is upper triangular."""

    Q: Array
    R: Array


class EigResult(NamedTuple):
    """Complex eigenvalues in no particular order, and the eigenvectors as columns of length 1."""

    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    """Ascending eigenvalues, and the eigenvectors as columns."""

    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    """The singular vectors, as the columns of U and the rows of Vh, and the descending values S."""

    U: Array
    S: Array
    Vh: Array


class LstsqResult(NamedTuple):
    """The solution, the sum of squared residuals for each right-hand side, and each matrix's rank."""

    solution: Array
    residuals: Array
    rank: Array


class LuFactors:
    """Matrices factored once, for any number of later solves. It raises and warns as `solve` does."""

    def __init__(self, x: ArrayLike, /) -> None:
        self._factors = _core._LuFactors(x)

    def solve(self, b: ArrayLike, /) -> Array:
        """`linalg.solve(x, b)` in O(n²) for each column, in the precision of the factors."""
        return self._factors.solve(b)

    @property
    def rcond(self) -> Array:
        """Each matrix's reciprocal condition number, after scaling."""
        return self._factors.rcond()


class CholeskyFactor:
    """`LuFactors` for positive definite matrices. It reads, raises and warns as `cholesky` does."""

    def __init__(self, x: ArrayLike, /) -> None:
        self._factor = _core._CholeskyFactor(x)

    def solve(self, b: ArrayLike, /) -> Array:
        """`linalg.solve(x, b)` in O(n²) for each column, in the precision of the factor."""
        return self._factor.solve(b)

    @property
    def rcond(self) -> Array:
        """Each matrix's reciprocal condition number, after scaling."""
        return self._factor.rcond()

    @property
    def lower(self) -> Array:
        """The factor, as `cholesky` gives it."""
        return self._factor.lower()


def inv(x: ArrayLike, /) -> Array:
    """The inverse of each matrix.

    Raises NotFinite for NaN or Inf and SingularMatrix for a zero pivot. Gives IllConditionedWarning when the
    reciprocal condition number, after row and column scaling, is below the type's epsilon.
    """
    return _core._inv(x)


def solve(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Solves `x1 @ x == x2`, raising and warning as `inv` does. Only a 1-D `x2` is taken as a vector."""
    return _core._solve(x1, x2)


def try_inv(x: ArrayLike, /) -> Outcome:
    """`inv` that reports on each matrix, and neither raises nor warns over the values."""
    return Outcome(*_core._try_inv(x))


def try_solve(x1: ArrayLike, x2: ArrayLike, /) -> Outcome:
    """`solve` that reports on each matrix, and neither raises nor warns over the values."""
    return Outcome(*_core._try_solve(x1, x2))


def solve_triangular(x1: ArrayLike, x2: ArrayLike, /, *, upper: bool, unit_diagonal: bool = False) -> Array:
    """`solve` with one triangle of `x1`. A zero on the diagonal raises SingularMatrix."""
    return _core._solve_triangular(x1, x2, bool(upper), bool(unit_diagonal))


def lu(x: ArrayLike, /) -> LuResult:
    """LU with partial pivoting. For square matrices it raises and warns as `inv` does."""
    return LuResult(*_core._lu(x))


def try_lu(x: ArrayLike, /) -> LuOutcome:
    """`lu` that reports on each matrix, and neither raises nor warns over the values."""
    rows, lower, upper, rcond, status = _core._try_lu(x)
    return LuOutcome(LuResult(rows, lower, upper), rcond, status)


def cholesky(x: ArrayLike, /, *, upper: bool = False) -> Array:
    """The lower or upper Cholesky factor, from that triangle of `x` alone.

    Raises NotPositiveDefinite, naming the minor, and otherwise raises and warns as `inv` does.
    """
    return _core._cholesky(x, bool(upper))


def try_cholesky(x: ArrayLike, /, *, upper: bool = False) -> CholeskyOutcome:
    """`cholesky` that reports on each matrix, and neither raises nor warns over the values."""
    return CholeskyOutcome(*_core._try_cholesky(x, bool(upper)))


def det(x: ArrayLike, /) -> Array:
    """The determinant of each matrix, which is NaN if the matrix holds NaN or Inf."""
    return _core._det(x)


def slogdet(x: ArrayLike, /) -> SlogdetResult:
    """The sign of each determinant and the logarithm of its magnitude, which do not overflow."""
    return SlogdetResult(*_core._slogdet(x))


def qr(x: ArrayLike, /, *, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """Householder QR. For m-by-n matrices Q has min(m, n) columns, or m if `mode` is "complete"."""
    if mode not in ("reduced", "complete"):
        raise ValueError(f"qr: mode must be 'reduced' or 'complete', not {mode!r}")
    return QRResult(*_core._qr(x, mode == "complete"))


def eig(x: ArrayLike, /) -> EigResult:
    """The eigenvalues and eigenvectors of any square matrices. Both are complex, also for a real matrix.

    Gives IllConditionedWarning when the eigenvectors are dependent to working precision.
    """
    return EigResult(*_core._eig(x))


def eigvals(x: ArrayLike, /) -> Array:
    """The complex eigenvalues of any square matrices, in no particular order."""
    return _core._eigvals(x)


def eigh(x: ArrayLike, /, b: ArrayLike | None = None) -> EighResult:
    """The eigenvalues and eigenvectors of Hermitian matrices, given by their lower triangles.

    With a positive definite `b`, it solves `x @ v == w * (b @ v)`, raising and warning as `cholesky(b)` does.
    """
    return EighResult(*(_core._eigh(x) if b is None else _core._generalized_eigh(x, b)))


def eigvalsh(x: ArrayLike, /, b: ArrayLike | None = None) -> Array:
    """The ascending eigenvalues that `eigh` finds, without the eigenvectors."""
    return _core._eigvalsh(x) if b is None else _core._generalized_eigvalsh(x, b)


def expm(x: ArrayLike, /) -> Array:
    """The exponential of each matrix.

    Raises NotFinite if it overflows, and gives IllConditionedWarning if it may have no correct digits.
    """
    return _core._expm(x)


def svd(x: ArrayLike, /, *, full_matrices: bool = True) -> SVDResult:
    """The singular value decomposition. U and Vh are square unless `full_matrices` is false."""
    return SVDResult(*_core._svd(x, bool(full_matrices)))


def svdvals(x: ArrayLike, /) -> Array:
    """The descending singular values of each matrix."""
    return _core._svdvals(x)


def pinv(x: ArrayLike, /, *, rtol: ArrayLike | None = None) -> Array:
    """The pseudo-inverse of each matrix, with the rank that `matrix_rank` finds."""
    return _core._pinv(x, rtol)


def matrix_rank(x: ArrayLike, /, *, rtol: ArrayLike | None = None) -> Array:
    """How many singular values exceed `rtol` times the largest. By default that is max(m, n) epsilons."""
    return _core._matrix_rank(x, rtol)


def lstsq(x1: ArrayLike, x2: ArrayLike, /, *, rtol: float | None = None) -> LstsqResult:
    """The shortest x that brings `x1 @ x` nearest to `x2`. Only a 1-D `x2` is taken as a vector.

    The rank is that of `matrix_rank` after the columns are scaled, so it does not depend on their units.
    """
    return LstsqResult(*_core._lstsq(x1, x2, rtol))


def _matrix_norm_place(operation: str, order: float | str) -> int:
    if order not in _MATRIX_NORMS:
        raise ValueError(f"{operation}: the order must be one of {_MATRIX_NORMS}, not {order!r}")
    return _MATRIX_NORMS.index(order)


def cond(x: ArrayLike, /, p: float | Literal["fro", "nuc"] | None = None) -> Array:
    """The condition number in the `matrix_norm` of order `p`, by default 2. A singular matrix has Inf."""
    return _core._cond(x, _matrix_norm_place("cond", 2 if p is None else p))


def matrix_norm(
    x: ArrayLike, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] | None = "fro"
) -> Array:
    """The norm of each matrix. `ord` is "fro", "nuc", or plus or minus 1, 2 or inf."""
    return _core._matrix_norm(
        x, _matrix_norm_place("matrix_norm", "fro" if ord is None else ord), bool(keepdims)
    )


def vector_norm(x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """The norm over the given axes, or over all. Order 0 counts the elements that are not zero."""
    return _core._vector_norm(x, axis, bool(keepdims), ord)


def matrix_power(x: ArrayLike, n: int, /) -> Array:
    """Each matrix to a whole power. A negative power is one of the inverse."""
    return _core._matrix_power(x, n)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A diagonal of each matrix, as a new array. It is above the main one when `offset` is positive."""
    return _core._diagonal(x, offset)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The `sum` of a diagonal of each matrix."""
    return _core._trace(x, offset, dtype)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross products of vectors of three elements along `axis`."""
    return _core._cross(x1, x2, axis)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix of every product of an element of one vector with an element of the other."""
    return _core._outer(x1, x2)
