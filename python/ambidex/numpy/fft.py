"""`numpy.fft`, on the CPU or the GPU."""

from typing import TYPE_CHECKING

import numpy.fft as _original

from ambidex.numpy._namespace import mirror as _mirror

if TYPE_CHECKING:
    from numpy.fft import *  # noqa: F403

_mirror(_original, globals())
