"""An independent loop for every element, in one kernel."""

import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple, SupportsIndex

from ambidex import _core
from ambidex._core import Array
from ambidex._typing import ArrayLike


class Iterated(NamedTuple):
    """The final state, the steps that each element took, and where `until` holds for it."""

    state: tuple[Array, ...]
    steps: Array
    stopped: Array


def iterate(
    step: Callable[..., Sequence[ArrayLike] | Array],
    state: Sequence[ArrayLike],
    max_steps: SupportsIndex,
    *,
    until: Callable[..., ArrayLike] | None = None,
) -> Iterated:
    """For each element, runs `while not until(*state) and steps < max_steps: state = step(*state)`.

    `state` is a tuple of arrays, which broadcast to one shape and keep their types. Each function is called
    once, on arrays that stand for the state at any step. It may do element-wise work on those, draw random
    numbers, and look up tables with `interp`, `searchsorted` or integer indices. Reading, slicing or reducing
    them raises ValueError, so use `where` in place of `if`.
    """
    if not isinstance(state, tuple | list):
        raise TypeError(
            f"iterate: the state must be a tuple of arrays, not {type(state).__name__}. Write (x,)"
        )

    def next_state(arrays: tuple[Array, ...]) -> Sequence[ArrayLike]:
        result = step(*arrays)
        return result if isinstance(result, tuple | list) else (result,)

    stop = None if until is None else lambda arrays: (until(*arrays),)
    *final, steps, stopped = _core._iterate(next_state, state, operator.index(max_steps), stop)
    return Iterated(tuple(final), steps, stopped)
