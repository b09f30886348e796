"""Diffusion on regular 2-D and 3-D grids, by second-order differences.

A grid includes its boundary, and its points are `h` apart along every axis. The result has the shape and type
of `u`, or float64 for booleans and integers. Other arrays are broadcast to that shape.

An edge is "fixed" at its values in `u`, or "insulated". `edges` is one word for all, or a sequence of one for
each axis, or of two for each axis: its start and its end. `conductivity` is k at each point, or else 1.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from ambidex import _core
from ambidex._core import Array
from ambidex._typing import ArrayLike

__all__ = ["heat", "jacobi", "poisson"]

_Edge: TypeAlias = Literal["fixed", "insulated"]
_Edges: TypeAlias = _Edge | Sequence[_Edge]


def _insulated(operation: str, edges: _Edges) -> list[int]:
    words = [edges] if isinstance(edges, str) else list(edges)
    for word in words:
        if word not in ("fixed", "insulated"):
            raise ValueError(f"{operation}: an edge is {word!r}, not 'fixed' or 'insulated'")
    return [int(word == "insulated") for word in words]


def jacobi(u: ArrayLike, f: ArrayLike | None = None, *, sweeps: int, omega: float = 1, h: float = 1) -> Array:
    """Damped Jacobi sweeps for -∇²u = f, with fixed edges. The bits are those of one sweep at a time."""
    return _core._jacobi(u, f, sweeps, omega, h)


def poisson(
    u: ArrayLike,
    f: ArrayLike,
    *,
    h: float = 1,
    tol: float = 1e-8,
    edges: _Edges = "fixed",
    conductivity: ArrayLike | None = None,
) -> Array:
    """Solves -∇·(k ∇u) = f by multigrid, in float64. `u` gives the fixed edges and the first guess.

    The 2-norm of the residual falls to `tol` times the initial one, or else `LinAlgError` says how far it
    fell. With no fixed edge, `f` must average zero, and the result has the average of `u`.
    """
    return _core._poisson(u, f, h, tol, _insulated("poisson", edges), conductivity)


def heat(
    u: ArrayLike,
    *,
    diffusivity: float = 1,
    h: float = 1,
    dt: float,
    steps: int,
    source: ArrayLike | None = None,
    edges: _Edges = "fixed",
    conductivity: ArrayLike | None = None,
) -> Array:
    """Explicit steps of ∂u/∂t = diffusivity ∇·(k ∇u) + source.

    If `dt` is unstable, `ValueError` names the largest stable step.
    """
    return _core._heat(u, diffusivity, h, dt, steps, source, _insulated("heat", edges), conductivity)
