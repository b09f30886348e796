"""NumPy's interface, on the CPU or an NVIDIA GPU: import ambidex.numpy as np

Numerical functions are native: they fuse, and run on whichever device should finish first. The others run in
NumPy, on the host. docs/from-numpy.md lists what differs.
"""

from typing import TYPE_CHECKING

import numpy as _numpy

from ambidex.numpy import _clients, _grids, _host, _inquiry, _methods, _namespace, _submodules  # noqa: F401

if TYPE_CHECKING:
    from numpy import *  # noqa: F403
else:
    from ambidex.numpy import fft as fft
    from ambidex.numpy import lib as lib
    from ambidex.numpy import linalg as linalg
    from ambidex.numpy._flat import flatiter as flatiter
    from ambidex.numpy._ndarray import ndarray as ndarray
    from ambidex.numpy._ufunc import ufunc as ufunc

_host.fallback_policy()  # A senseless setting stops the import, not some later call.
globals().update(_grids.BRACKETS)
_namespace.mirror(_numpy, globals(), _inquiry.ARRAY_FREE)
_submodules.install(globals())
_clients.install()
