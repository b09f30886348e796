"""Carrying our arrays between the processes of a Dask cluster.

`distributed` pickles chunks, both on their own and within task graphs, and sends the buffer of a NumPy array
straight from its memory. So a chunk travels as a NumPy array over our memory, and becomes ours on arrival.
"""

import sys
from types import FrameType
from typing import Any

from ambidex import _core

_SENDER = "distributed.protocol.pickle"
_FRAMES_TO_SENDER = 5  # cloudpickle may put a few between.


def is_sending() -> bool:
    """Whether `distributed` is making the pickle. It has no hook for an object within a graph."""
    frame: FrameType | None = sys._getframe(1)
    for _ in range(_FRAMES_TO_SENDER):
        frame = frame and frame.f_back
        if frame is not None and frame.f_globals.get("__name__") == _SENDER:
            return True
    return False


def receive(elements: Any) -> Any:
    """Work on borrowed memory could neither fuse nor stay on the GPU, so this copies them once."""
    if elements.flags.f_contiguous and not elements.flags.c_contiguous:
        return receive(elements.T).T
    return _core._own(_core._copy_from(elements))  # It takes any alignment, which a message may have.
