"""A two-layer classifier trained by minibatch descent with momentum and hand-written gradients."""

import numpy as np

SIZES = {
    "small": {"n": 1024, "dims": 20, "hidden": 32, "batch": 64, "epochs": 80},
    "large": {"n": 32768, "dims": 256, "hidden": 512, "batch": 4096, "epochs": 2},
}


def inputs(
    n: int, dims: int, hidden: int, batch: int, epochs: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int, int]:
    rng = np.random.default_rng(14)
    x = rng.standard_normal((n, dims))
    labels = (x @ rng.standard_normal((dims, 10))).argmax(axis=1)
    return (
        x,
        labels,
        rng.standard_normal((dims, hidden)) / dims**0.5,
        rng.standard_normal((hidden, 10)) / hidden**0.5,
        batch,
        epochs,
    )


def run(
    x: np.ndarray, labels: np.ndarray, w1: np.ndarray, w2: np.ndarray, batch: int, epochs: int
) -> tuple[np.ndarray, ...]:
    params = [w1.copy(), np.zeros(w1.shape[1]), w2.copy(), np.zeros(w2.shape[1])]
    speeds = [np.zeros_like(p) for p in params]
    w1, b1, w2, b2 = params
    rows = np.arange(batch)
    losses = np.zeros(epochs)
    for epoch in range(epochs):
        for first in range(0, len(x), batch):
            xb, yb = x[first : first + batch], labels[first : first + batch]
            hidden = np.tanh(np.dot(xb, w1) + b1)
            scores = np.dot(hidden, w2) + b2
            prob = np.exp(scores - scores.max(axis=1, keepdims=True))
            prob /= prob.sum(axis=1, keepdims=True)
            losses[epoch] -= np.log(prob[rows, yb]).mean()
            prob[rows, yb] -= 1  # the gradient of the cross-entropy
            prob /= batch
            back = np.dot(prob, w2.T) * (1 - hidden**2)
            grads = [np.dot(xb.T, back), back.sum(0), np.dot(hidden.T, prob), prob.sum(0)]
            for p, s, g in zip(params, speeds, grads, strict=True):
                s *= 0.9
                s -= 0.02 * g
                p += s
    return w1, w2, losses
