"""`numpy.lib.stride_tricks`: views with strides of the caller's choosing."""

from numpy.lib import stride_tricks as _original

from ambidex.numpy._namespace import mirror as _mirror

_mirror(_original, globals())
