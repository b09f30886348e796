"""Diffusion on regular grids of one to three axes, by second-order differences.

A grid includes its boundary. Its points are `h` apart, which for `heat` and `poisson` may be a sequence with
a spacing for each axis. The result has the shape and type of `u`, or float64 for booleans and integers. Other
arrays are broadcast to that shape.

An edge is "fixed" at its values in `u`, "insulated" or "periodic". `edges` is one word for all, or a sequence
of one for each axis, or of two for each axis: its start and its end. `conductivity` is k at each point, or
else 1.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

import numpy as np

from ambidex import _core
from ambidex._core import Array
from ambidex._typing import ArrayLike

__all__ = ["heat", "jacobi", "poisson"]

_Edge: TypeAlias = Literal["fixed", "insulated", "periodic"]  # In the order of the C++ enumeration.
_Edges: TypeAlias = _Edge | Sequence[_Edge]


def _edge_places(operation: str, edges: _Edges) -> list[int]:
    words = [edges] if isinstance(edges, str) else list(edges)
    for word in words:
        if word not in get_args(_Edge):
            raise ValueError(f"{operation}: an edge is {word!r}, not 'fixed', 'insulated' or 'periodic'")
    return [get_args(_Edge).index(word) for word in words]


def _spacings(operation: str, h: float | Sequence[float]) -> tuple[float, list[float]]:
    """The spacing of all axes and no list, or else a list with that of each."""
    given = np.asarray(h, dtype=float)
    if given.ndim > 1 or given.size == 0:
        raise ValueError(f"{operation}: h must be a number, or a sequence of one for each axis, not {h!r}")
    return (given.item(), []) if given.size == 1 else (1, given.tolist())


def jacobi(u: ArrayLike, f: ArrayLike | None = None, *, sweeps: int, omega: float = 1, h: float = 1) -> Array:
    """Damped Jacobi sweeps for -∇²u = f, with fixed edges. The bits are those of one sweep at a time."""
    return _core._jacobi(u, f, sweeps, omega, h)


def poisson(
    u: ArrayLike,
    f: ArrayLike,
    *,
    h: float | Sequence[float] = 1,
    tol: float = 1e-8,
    edges: _Edges = "fixed",
    conductivity: ArrayLike | None = None,
) -> Array:
    """Solves -∇·(k ∇u) = f, in float64. `u` gives the fixed edges and the first guess.

    The residual or the error falls to `tol` times the initial one, or else `LinAlgError` says how far it
    fell. With no fixed edge, `f` must average zero, and the result has the average of `u`.
    """
    return _core._poisson(u, f, *_spacings("poisson", h), tol, _edge_places("poisson", edges), conductivity)


def heat(
    u: ArrayLike,
    *,
    diffusivity: float = 1,
    h: float | Sequence[float] = 1,
    dt: float,
    steps: int,
    source: ArrayLike | None = None,
    edges: _Edges = "fixed",
    conductivity: ArrayLike | None = None,
    implicit: bool = False,
) -> Array:
    """Steps of ∂u/∂t = diffusivity ∇·(k ∇u) + source.

    If explicit steps of `dt` are unstable, `ValueError` names the largest stable one. `implicit` takes
    backward Euler steps, which are stable at any size.
    """
    places = _edge_places("heat", edges)
    return _core._heat(
        u, diffusivity, *_spacings("heat", h), dt, steps, source, places, conductivity, bool(implicit)
    )
