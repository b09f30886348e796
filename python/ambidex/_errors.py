"""The exceptions and warnings for which neither Python nor NumPy has a class."""

from numpy.linalg import LinAlgError

SAME_DRAWS = (
    "compile: each replay would draw the same random numbers. Draw outside the function, and pass them in"
)


class CompileError(RuntimeError):
    """A function that is being compiled does something that a replay could not repeat."""

    __module__ = "ambidex"


class DeviceError(RuntimeError):
    """The GPU was asked for and is unavailable, or it failed."""

    __module__ = "ambidex"


class FallbackError(RuntimeError):
    """A call of `ambidex.numpy` needs NumPy, which AMBIDEX_NUMPY_FALLBACK=error forbids."""

    __module__ = "ambidex"


class FallbackWarning(UserWarning):
    """A call of `ambidex.numpy` ran in NumPy, on the host. AMBIDEX_NUMPY_FALLBACK=warn asks for this."""

    __module__ = "ambidex"


class FileError(OSError, ValueError):
    """A file cannot be understood or written. NumPy raises either base class for that."""

    __module__ = "ambidex"


class SingularMatrix(LinAlgError):
    """Elimination met a pivot that is exactly zero."""

    __module__ = "ambidex.linalg"


class NotPositiveDefinite(LinAlgError):
    """A Cholesky factorisation met a leading minor that is not positive."""

    __module__ = "ambidex.linalg"


class NotFinite(LinAlgError):
    """The input holds NaN or Inf, or the result overflows."""

    __module__ = "ambidex.linalg"


class IllConditionedWarning(RuntimeWarning):
    """The result may have no correct digits."""

    __module__ = "ambidex.linalg"
