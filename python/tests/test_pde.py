"""The solvers on grids, against NumPy."""

import numpy as np
import pytest

import ambidex as ax


def laplacian(u):
    """With mirrored edges, and h = 1."""
    padded = np.pad(u, 1, mode="reflect")
    inner = (slice(1, -1),) * u.ndim
    return sum(np.roll(padded, way, axis)[inner] - u for axis in range(u.ndim) for way in (1, -1))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_jacobi(dtype):
    start, f = np.random.default_rng(0).random((2, 20, 33), dtype)
    expected = start.astype(np.float64)
    for _ in range(14):
        expected[1:-1, 1:-1] += 0.2 * (laplacian(expected) + 0.25 * f)[1:-1, 1:-1]
    result = np.asarray(ax.pde.jacobi(start, f, sweeps=14, omega=0.8, h=0.5))
    assert result.dtype == dtype
    np.testing.assert_allclose(result, expected, rtol=4 * 14 * np.finfo(dtype).eps)
    assert ax.pde.jacobi([[0, 1, 0], [2, 8, 3], [0, 6, 0]], sweeps=1)[1, 1] == 3


def test_heat():
    u = np.random.default_rng(0).random((4, 5, 6))
    result = ax.pde.heat(u, diffusivity=3, h=2, dt=0.1, steps=1, source=5, edges="insulated", conductivity=2)
    np.testing.assert_allclose(result, u + 0.1 * (1.5 * laplacian(u) + 5), rtol=1e-14)


def test_poisson_gives_a_parabola():
    x = np.linspace(0, 1, 11)
    edges = ["insulated", "insulated", "fixed", "insulated"]
    u = ax.pde.poisson(ax.zeros((7, 11)), 8, h=0.1, tol=1e-12, edges=edges, conductivity=4)
    np.testing.assert_allclose(u, np.tile(x * (2 - x), (7, 1)), atol=1e-11)


def test_poisson_meets_its_tolerance_beside_a_good_conductor():
    k, u = np.ones((65, 65)), np.zeros((65, 65))
    k[:2], u[0] = 1e8, 1
    result = ax.pde.poisson(u, 0, conductivity=k, edges=["fixed", "insulated"])
    assert float(result[32, 32]) == pytest.approx(32 / (62.5 + 1.5e-8), abs=1e-8)


def test_a_periodic_mode_decays_by_its_eigenvalue():
    wave = np.cos(2 * np.pi * np.arange(12) / 12)
    rate = (2 * np.sin(np.pi / 12) / 0.5) ** 2
    later = ax.pde.heat(wave, h=0.5, dt=3, steps=2, edges="periodic", implicit=True)
    np.testing.assert_allclose(later, wave / (1 + 3 * rate) ** 2, atol=1e-15)
    plate = np.tile(wave, (3, 1))
    steady = ax.pde.poisson(0 * plate, plate, h=(7, 0.5), edges=["insulated", "periodic"])
    np.testing.assert_allclose(steady, plate / rate, atol=1e-14)
    with pytest.raises(ValueError, match="3 spacings"):
        ax.pde.poisson(plate, 0, h=[1, 2, 3])


def test_the_result_is_a_new_array():
    u = ax.zeros((3, 3))
    ax.pde.jacobi(u, sweeps=0)[1, 1] = 1
    assert u[1, 1] == 0


def test_errors():
    u = np.random.default_rng(0).random((9, 9))
    with pytest.raises(ValueError, match=r"largest stable step is 0\.25"):
        ax.pde.heat(u, dt=0.3, steps=1)
    with pytest.raises(ValueError, match="'open'"):
        ax.pde.heat(u, dt=0.1, steps=1, edges="open")
    with pytest.raises(np.linalg.LinAlgError, match="residual"):
        ax.pde.poisson(u, 1, tol=1e-30)
