"""`numpy.testing`. Its assertions tell arrays from scalars by class, so they are given NumPy's own."""

import functools
from typing import TYPE_CHECKING, Any

import numpy.testing as _original

from ambidex.numpy import _host, _namespace
from ambidex.numpy._typing import Implementation as _Implementation

if TYPE_CHECKING:
    from numpy.testing import *  # noqa: F403


def _on_host(assertion: _Implementation) -> _Implementation:
    @functools.wraps(assertion)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        return _host.run(assertion, arguments, options)

    return wrapper


for _name in _original.__all__:
    if _name.startswith("assert_") and _name.endswith(("equal", "close", "less", "ulp", "compare")):
        globals()[_name] = _on_host(getattr(_original, _name))
_namespace.mirror(_original, globals(), _original.__all__)
