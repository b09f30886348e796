"""Decaying two-dimensional vorticity, pseudo-spectrally, with dealiasing and Heun steps."""

import numpy as np

SIZES = {"small": {"n": 64, "steps": 150}, "large": {"n": 1024, "steps": 4}}


def inputs(n: int, steps: int) -> tuple[np.ndarray, float, float, int]:
    rng = np.random.default_rng(8)
    return rng.standard_normal((n, n)), 5e-3, 5e-3, steps


def run(noise: np.ndarray, nu: float, dt: float, steps: int) -> tuple[np.ndarray, ...]:
    n = noise.shape[0]
    k = np.fft.fftfreq(n, 1.0 / n)
    kx, ky = np.meshgrid(k, k, indexing="ij")
    k2 = kx**2 + ky**2
    inverse = np.divide(1.0, k2, out=np.zeros_like(k2), where=k2 > 0)
    keep = (np.abs(kx) < n / 3) & (np.abs(ky) < n / 3)  # the two-thirds rule
    decay = np.exp(-nu * k2 * dt)

    def advection(w: np.ndarray) -> np.ndarray:
        psi = w * inverse
        u, v = np.fft.ifft2(1j * ky * psi).real, np.fft.ifft2(-1j * kx * psi).real
        wx, wy = np.fft.ifft2(1j * kx * w).real, np.fft.ifft2(1j * ky * w).real
        return -np.fft.fft2(u * wx + v * wy) * keep

    w = np.fft.fft2(noise) * np.exp(-k2 / 50)
    w /= np.fft.ifft2(w).real.std()
    enstrophy = []
    for _ in range(steps):
        first = advection(w)
        second = advection(decay * (w + dt * first))
        w = decay * (w + 0.5 * dt * first) + 0.5 * dt * second
        enstrophy.append(0.5 * np.sum(np.abs(w) ** 2) / n**4)
    return np.real(np.fft.ifft2(w)), np.array(enstrophy)
