"""`numpy.linalg`, on the CPU or the GPU."""

from typing import TYPE_CHECKING

import numpy.linalg as _original

from ambidex.numpy._namespace import mirror as _mirror

if TYPE_CHECKING:
    from numpy.linalg import *  # noqa: F403

_mirror(_original, globals())
