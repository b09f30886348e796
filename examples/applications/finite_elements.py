"""Solves Poisson's equation on a disc by linear finite elements, and checks the order of convergence.

The mesh is unstructured: rings of jittered points, joined into triangles. Each triangle gives nine entries of
the stiffness matrix, and `csr_array` adds up those that fall on one place. Multigrid solves the system. The
solution is known, and the error of linear elements must fall with the square of the spacing.
"""

import argparse
import math

import numpy as np

import ambidex as ax
from ambidex import sparse
from common import check, picture, timed


def solution(points: ax.Array) -> ax.Array:
    return ax.sin(3 * points[..., 0]) * ax.exp(points[..., 1])


def source(points: ax.Array) -> ax.Array:
    """-∇² of the solution."""
    return 8 * solution(points)


def disc_mesh(rings: int) -> tuple[ax.Array, ax.Array]:
    """The points, with the 6 * rings of the boundary last, and the three corners of each triangle."""
    rng = np.random.default_rng(0)
    points, triangles = [np.zeros((1, 2))], []
    inner, inner_middles = np.array([0]), np.array([])
    for ring in range(1, rings + 1):
        count = 6 * ring
        angles = 2 * np.pi * (np.arange(count) + rng.uniform(-0.3, 0.3, count)) / count
        radii = (ring + rng.uniform(-0.15, 0.15, count) * (1 < ring < rings)) / rings
        points.append(radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1))
        # Each edge of a ring makes a triangle with the point of the next ring that faces it.
        outer = inner[-1] + 1 + np.arange(count)
        middles = (angles + np.append(angles[1:], angles[0] + 2 * np.pi)) / 2
        for own, edges, other, others in (
            (outer, middles, inner, inner_middles),
            (inner, inner_middles, outer, middles),
        ):
            if len(edges):
                triangles.append(
                    np.stack([own, np.roll(own, -1), other[np.searchsorted(others, edges) % len(other)]], 1)
                )
        inner, inner_middles = outer, middles
    return ax.asarray(np.concatenate(points)), ax.asarray(np.concatenate(triangles))


def at_midpoints(corners: ax.Array) -> ax.Array:
    """The mean of the two ends of the edge that is opposite each corner."""
    return (ax.roll(corners, 1, axis=1) + ax.roll(corners, -1, axis=1)) / 2


def solve(points: ax.Array, triangles: ax.Array, unknowns: int) -> tuple[ax.Array, float]:
    """The value at each point, and the L2 norm of the error. The boundary follows the `unknowns`."""
    corners = points[triangles]
    edges = ax.roll(corners, 1, axis=1) - ax.roll(corners, -1, axis=1)
    areas = ax.abs(edges[:, 0, 0] * edges[:, 1, 1] - edges[:, 0, 1] * edges[:, 1, 0])[:, None] / 2
    elements = ax.sum(edges[:, :, None] * edges[:, None], axis=-1) / (4 * areas[..., None])
    rows, columns = (
        ax.reshape(x, -1) for x in ax.broadcast_arrays(triangles[:, :, None], triangles[:, None])
    )
    stiffness = sparse.csr_array((ax.reshape(elements, -1), (rows, columns)))
    # The midpoints of the edges integrate quadratics exactly.
    loads = ax.reshape(at_midpoints(source(at_midpoints(corners))) * areas / 3, -1)
    corner_points = ax.reshape(triangles, -1)
    load = sparse.csr_array((loads, (corner_points, 0 * corner_points))).sum(axis=1)

    boundary = solution(points[unknowns:])
    a = stiffness[:unknowns, :unknowns]
    b = load[:unknowns] - stiffness[:unknowns, unknowns:] @ boundary
    inside, info = sparse.linalg.cg(a, b, rtol=1e-10, M=sparse.linalg.smoothed_aggregation(a))
    check("the solver's status", abs(info), 0)
    u = ax.concat([inside, boundary])
    errors = at_midpoints(u[triangles]) - solution(at_midpoints(corners))
    return u, math.sqrt(float(ax.sum(errors**2 * areas / 3)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rings", type=int, default=400, help="of the finest mesh, which has 3 rings² points"
    )
    parser.add_argument("--picture", help="a .png file for the solution on the coarsest mesh")
    arguments = parser.parse_args()
    if arguments.rings < 32:
        parser.error("--rings must be at least 32")

    sizes, errors = [arguments.rings // 4, arguments.rings // 2, arguments.rings], []
    for rings in sizes:
        points, triangles = disc_mesh(rings)
        with timed(f"assembling and solving on {len(points)} points"):
            u, error = solve(points, triangles, len(points) - 6 * rings)
        errors.append(error)
        if arguments.picture and rings == sizes[0]:
            with picture(arguments.picture, "Poisson's equation on a disc", "x", "y") as axes:
                field = axes.tripcolor(*np.asarray(points).T, np.asarray(triangles), np.asarray(u))
                axes.figure.colorbar(field, label="u")
    for i in (1, 2):
        order = math.log(errors[i - 1] / errors[i]) / math.log(sizes[i] / sizes[i - 1])
        check(
            f"an error of {errors[i]:.3g} falls at order {order:.2f}, whose distance from 2",
            abs(order - 2),
            0.15,
        )


if __name__ == "__main__":
    main()
