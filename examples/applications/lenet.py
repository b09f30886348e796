"""LeNet-5 with rectified units, trained by Adam on digits in MNIST's IDX files."""

import argparse
import gzip
import math
import sys
from pathlib import Path
from typing import Literal

import numpy as np

import ambidex as ax
from ambidex import signal
from common import check, picture, timed

Method = Literal["direct", "unrolled", "fft"]
METHODS: tuple[Method, ...] = ("direct", "unrolled", "fft")
FILTERS = ((6, 1, 5, 5), (16, 6, 5, 5))
PADDINGS = (2, 0)
MATRICES = ((120, 400), (84, 120), (10, 84))
BATCH = 50


def read_idx(path: Path, rank: int) -> ax.Array:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    shape = [int.from_bytes(data[4 * i : 4 * i + 4]) for i in range(1, rank + 1)]
    if data[:4] != bytes([0, 0, 8, rank]) or len(data) != 4 + 4 * rank + math.prod(shape):
        sys.exit(f"{path}: expected a whole IDX file of bytes with {rank} axes")
    return ax.asarray(np.frombuffer(data, np.uint8, offset=4 + 4 * rank).reshape(shape))


def read_digits(images_path: Path, labels_path: Path) -> tuple[ax.Array, ax.Array]:
    images, labels = read_idx(images_path, 3), read_idx(labels_path, 1)
    if images.shape != (labels.size, 28, 28) or labels.size == 0 or ax.max(labels) > 9:
        sys.exit(f"{images_path}: expected an image of 28 x 28 for each digit in {labels_path}")
    return images[:, None].astype(ax.float32) / 255, labels


def first_parameters() -> list[ax.Array]:
    """Weights and biases in turn."""
    random = ax.random.default_rng(1)
    parameters = []
    for shape in FILTERS + MATRICES:
        parameters.append(random.normal(0, math.sqrt(2 / math.prod(shape[1:])), shape, dtype=ax.float32))
        parameters.append(random.normal(0, 0.01, shape[0], dtype=ax.float32))
    return parameters


def forward(
    parameters: list[ax.Array], x: ax.Array, method: Method
) -> tuple[ax.Array, list[tuple[ax.Array, ...]]]:
    """The log-probability of each digit, and each layer's input and output."""
    layers: list[tuple[ax.Array, ...]] = []
    for i, (weights, biases) in enumerate(zip(parameters[::2], parameters[1::2], strict=True)):
        if weights.ndim == 4:
            y = signal.conv2d(x, weights, padding=PADDINGS[i], method=method) + biases[:, None, None]
        else:
            y = ax.reshape(x, (x.shape[0], -1)) @ weights.T + biases
        layers.append((x, y))
        x = ax.maximum(signal.max_pool2d(y, 2) if y.ndim == 4 else y, 0)
    scores = y - ax.max(y, axis=1, keepdims=True)
    return scores - ax.log(ax.sum(ax.exp(scores), axis=1, keepdims=True)), layers


def loss_and_gradients(
    parameters: list[ax.Array], images: ax.Array, labels: ax.Array, method: Method
) -> tuple[ax.Array, list[ax.Array]]:
    logs, layers = forward(parameters, images, method)
    truth = (labels[:, None] == ax.arange(10)).astype(logs.dtype)
    slope = (ax.exp(logs) - truth) / labels.size
    gradients: list[ax.Array] = []
    for i, (x, y) in reversed(list(enumerate(layers))):
        weights = parameters[2 * i]
        if y.ndim == 4:
            slope = signal.max_pool2d_gradient(slope, y, 2)
            own = signal.conv2d_weight_gradient(slope, x, weights.shape, padding=PADDINGS[i], method=method)
            gradients[:0] = own, ax.sum(slope, axis=(0, 2, 3))
            if i > 0:
                slope = signal.conv2d_input_gradient(slope, weights, x.shape, method=method) * (x > 0)
        else:
            gradients[:0] = slope.T @ ax.reshape(x, (x.shape[0], -1)), ax.sum(slope, axis=0)
            slope = ax.reshape(slope @ weights, x.shape) * (x > 0)
    return -ax.sum(logs * truth) / labels.size, gradients


def gradient_error(method: Method) -> float:
    """Against central differences along a random direction in each parameter. Noise makes no ties."""
    random = ax.random.default_rng(2)
    images, labels = random.random((3, 1, 28, 28)), ax.asarray([7, 0, 4])
    parameters = [each.astype(ax.float64) for each in first_parameters()]
    errors = []
    for i, gradient in enumerate(loss_and_gradients(parameters, images, labels, method)[1]):
        nudge = 1e-8 * random.standard_normal(gradient.shape)
        up, down = (
            loss_and_gradients(
                [*parameters[:i], parameters[i] + step, *parameters[i + 1 :]], images, labels, method
            )[0]
            for step in (nudge, -nudge)
        )
        errors.append(
            abs((up - down) / 2 - ax.sum(gradient * nudge)) / (1e-8 * ax.linalg.vector_norm(gradient))
        )
    return float(ax.max(ax.stack(errors)))


def train(images: ax.Array, labels: ax.Array, epochs: int, method: Method) -> list[ax.Array]:
    random = ax.random.default_rng(3)
    parameters = first_parameters()
    means = [ax.zeros_like(each) for each in parameters]
    squares = [ax.zeros_like(each) for each in parameters]
    batches = [slice(start, start + BATCH) for start in range(0, labels.size, BATCH)]
    for epoch in range(epochs):
        order = random.permutation(labels.size)
        for step, batch in enumerate(batches, epoch * len(batches) + 1):
            gradients = loss_and_gradients(parameters, images[order[batch]], labels[order[batch]], method)[1]
            rate = (
                0.004 * (1 - step / (epochs * len(batches) + 1)) * math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
            )
            for i, gradient in enumerate(gradients):
                means[i] = 0.9 * means[i] + 0.1 * gradient
                squares[i] = 0.99 * squares[i] + 0.01 * gradient * gradient
                parameters[i] = parameters[i] - rate * means[i] / (ax.sqrt(squares[i]) + 1e-8)
            ax.eval(*parameters, *means, *squares)
    return parameters


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train_images", "train_labels", "test_images", "test_labels"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS, help="of convolution")
    parser.add_argument("--picture", help="of some test digits, with the network's answers")
    options = parser.parse_args()
    training = read_digits(options.train_images, options.train_labels)
    images, labels = read_digits(options.test_images, options.test_labels)

    for method in options.methods:
        check(f"{method}: gradients against finite differences", gradient_error(method), 1e-4)
        with timed(f"{method}: {options.epochs} epochs"):
            parameters = train(*training, options.epochs, method)
        logs = [forward(parameters, images[i : i + 1000], method)[0] for i in range(0, labels.size, 1000)]
        answers = ax.argmax(ax.concat(logs), axis=1)
        check(f"{method}: the share of test digits that are misread", ax.mean(answers != labels), 0.05)
    if options.picture:
        with picture(options.picture, "Test digits, and the network's answers", "", "") as axes:
            for i in range(min(labels.size, 30)):
                row, column = divmod(i, 6)
                axes.imshow(
                    np.asarray(images[i, 0]), cmap="Greys", extent=(column, column + 1, -row - 1, -row)
                )
                axes.text(column + 0.02, -row - 0.25, str(int(answers[i])), color="tab:red")
            axes.set(xlim=(0, 6), ylim=(-5, 0), xticks=[], yticks=[])


if __name__ == "__main__":
    main()
