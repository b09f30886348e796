"""NumPy's own printing, for which a large array gives up only the elements that are shown."""

from typing import Any

import numpy

from ambidex import _core
from ambidex.numpy._typing import Array

_MOST_FETCHED = 1 << 20


def _is_large(x: Array) -> bool:
    return bool(x.size > max(numpy.get_printoptions()["threshold"], _MOST_FETCHED))


def _edges(x: Array) -> Any:
    """A small array with the same summary. Between the two ends of a long axis it keeps one element."""
    edge = numpy.get_printoptions()["edgeitems"]
    for axis, extent in enumerate(x.shape):
        if extent > 2 * edge + 1:
            before = (slice(None),) * axis
            ends = [x[(*before, slice(edge + 1))], x[(*before, slice(extent - edge, None))]]
            x = _core._own(_core.concat(ends, axis))
    return _core._snapshot(x)


def text(x: Array) -> str:
    if not _is_large(x):
        return str(_core._snapshot(x))
    with numpy.printoptions(threshold=0):
        return str(_edges(x))


def representation(x: Array) -> str:
    if not _is_large(x):
        return repr(_core._snapshot(x))
    edges = _edges(x)
    with numpy.printoptions(threshold=0):
        return repr(edges).replace(f"shape={edges.shape}", f"shape={x.shape}")
