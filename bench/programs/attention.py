"""Layers of causal multi-head softmax attention in single precision."""

import math

import numpy as np

SIZES = {
    "small": {"batch": 2, "length": 32, "width": 64, "heads": 4, "layers": 600},
    "large": {"batch": 4, "length": 1024, "width": 512, "heads": 8, "layers": 3},
}


def inputs(
    batch: int, length: int, width: int, heads: int, layers: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int, int]:
    rng = np.random.default_rng(15)
    x = rng.standard_normal((batch, length, width), dtype=np.float32)
    w_in = rng.standard_normal((width, 3 * width), dtype=np.float32) / math.sqrt(width)
    w_out = rng.standard_normal((width, width), dtype=np.float32) / math.sqrt(width)
    return x, w_in, w_out, heads, layers


def run(x: np.ndarray, w_in: np.ndarray, w_out: np.ndarray, heads: int, layers: int) -> np.ndarray:
    batch, length, width = x.shape
    causal = np.tril(np.ones((length, length), dtype=bool))
    for _ in range(layers):
        normed = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        q, k, v = (
            part.reshape(batch, length, heads, -1).transpose(0, 2, 1, 3)
            for part in np.split(normed @ w_in, 3, axis=-1)
        )
        scores = np.where(causal, q @ k.swapaxes(-1, -2) / math.sqrt(width // heads), -np.inf)
        scores -= scores.max(axis=-1, keepdims=True)
        np.exp(scores, out=scores)
        scores /= scores.sum(axis=-1, keepdims=True)
        mixed = (scores @ v).transpose(0, 2, 1, 3).reshape(batch, length, width)
        x = x + (mixed @ w_out) / layers
    return x
