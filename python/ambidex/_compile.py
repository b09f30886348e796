"""`compile`. Its machinery loads on first use, which keeps `import ambidex` short."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ParamSpec, TypeVar

if TYPE_CHECKING:
    from ambidex._compiled import Compiled

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def compile(function: Callable[_Parameters, _Result]) -> "Compiled[_Parameters, _Result]":
    """`function`, recorded once for each set of shapes and types, and replayed without Python after that.

    It is ordinary array code, and may write into its arguments and into arrays that it captures.
    Floating-point arguments may change from call to call. Turning a value that depends on the arguments into
    a Python one, as a branch does, raises CompileError, and so does drawing random numbers.
    """
    from ambidex._compiled import Compiled

    return Compiled(function)
