"""Dense linear algebra. Leading axes are batches, and broadcast."""

from enum import IntEnum
from typing import NamedTuple

from numpy.linalg import LinAlgError

from ambidex import _core
from ambidex._core import Array, matmul, matrix_transpose, tensordot, vecdot
from ambidex._errors import IllConditionedWarning, NotFinite, SingularMatrix
from ambidex._typing import ArrayLike

__all__ = [
    "IllConditionedWarning",
    "LinAlgError",
    "NotFinite",
    "Outcome",
    "SingularMatrix",
    "Status",
    "inv",
    "matmul",
    "matrix_transpose",
    "solve",
    "tensordot",
    "try_inv",
    "try_solve",
    "vecdot",
]


class Status(IntEnum):
    """How the work on one matrix ended."""

    OK = 0
    ILL_CONDITIONED = 1
    SINGULAR = 2
    NOT_FINITE = 3


class Outcome(NamedTuple):
    """A result, with each matrix's reciprocal condition number and `Status`. A failed matrix is all NaN."""

    value: Array
    rcond: Array
    status: Array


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
