"""Scaled forward-backward smoothing of many sequences under one hidden Markov model."""

import numpy as np

SIZES = {
    "small": {"sequences": 4, "length": 5000, "states": 8},
    "large": {"sequences": 4000, "length": 120, "states": 64},
}


def inputs(sequences: int, length: int, states: int) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(19)
    transition = 0.7 * np.eye(states) + 0.3 * rng.dirichlet(np.ones(states), states)
    return rng.integers(20, size=(length, sequences)), transition, rng.dirichlet(np.ones(20), states)


def run(symbols: np.ndarray, transition: np.ndarray, emission: np.ndarray) -> tuple[np.ndarray, ...]:
    length, sequences = symbols.shape
    states = len(transition)
    alpha = np.empty((length, sequences, states))
    scale = np.empty((length, sequences))
    prior = np.ones(states) / states
    for t in range(length):
        alpha[t] = prior * emission[:, symbols[t]].T
        scale[t] = alpha[t].sum(axis=1)
        alpha[t] /= scale[t][:, None]
        prior = alpha[t] @ transition
    beta = np.ones((sequences, states))
    jumps = np.zeros_like(transition)
    for t in reversed(range(length - 1)):
        ahead = beta * emission[:, symbols[t + 1]].T / scale[t + 1][:, None]
        jumps += transition * (alpha[t].T @ ahead)
        beta = ahead @ transition.T
        alpha[t] *= beta  # now the posterior over states
    return alpha.mean(axis=1), jumps / jumps.sum(axis=1, keepdims=True), np.log(scale).sum(axis=0)
