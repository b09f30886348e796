"""`numpy.lib`. Only `stride_tricks` is native."""

import numpy.lib as _original

from ambidex.numpy._namespace import mirror as _mirror
from ambidex.numpy.lib import stride_tricks as stride_tricks

_mirror(_original, globals(), _original.__all__)
