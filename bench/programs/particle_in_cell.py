"""Landau damping of a Langmuir wave by a one-dimensional electrostatic particle-in-cell method."""

import numpy as np

SIZES = {
    "small": {"particles": 5000, "cells": 64, "steps": 500},
    "large": {"particles": 3_000_000, "cells": 1024, "steps": 16},
}


def inputs(particles: int, cells: int, steps: int) -> tuple[np.ndarray, np.ndarray, float, int, float, int]:
    rng = np.random.default_rng(10)
    length = 4 * np.pi
    x = (np.arange(particles) + 0.5) * length / particles
    x = rng.permutation((x + 0.1 * np.sin(0.5 * x)) % length)
    return x, rng.standard_normal(particles), length, cells, 0.02, steps


def run(
    x: np.ndarray, v: np.ndarray, length: float, cells: int, dt: float, steps: int
) -> tuple[np.ndarray, ...]:
    x, v = x.copy(), v.copy()
    dx = length / cells
    k = 2 * np.pi * np.fft.rfftfreq(cells, dx)
    energy = np.empty(steps)
    for t in range(steps):
        s = x / dx
        left = np.floor(s).astype(int)
        frac = s - left
        left %= cells
        right = (left + 1) % cells
        # cloud-in-cell weighting against a uniform background of ions
        density = np.bincount(left, weights=1 - frac, minlength=cells)
        np.add.at(density, right, frac)
        spectrum = np.fft.rfft(1 - density * cells / len(x))
        spectrum[0] = 0
        spectrum[1:] /= 1j * k[1:]
        field = np.fft.irfft(spectrum, cells)
        v -= dt * (field[left] * (1 - frac) + field[right] * frac)
        x += dt * v
        np.mod(x, length, out=x)
        energy[t] = 0.5 * dx * (field**2).sum()
    return v, field, energy
