"""Microseconds for each statement in loops of short statements, beside NumPy, and CuPy if there is a GPU.

    statements.py [WORD...]

A compiled step holds 50 statements. Only the cases whose names hold one of the words are run.
"""

import importlib
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import ambidex as ax

ROUNDS = 7
ROUND_SECONDS = 0.03
COMPILED_TURNS = 25


def stencil(a: Any, b: Any) -> None:
    b[1:-1, 1:-1] = 0.25 * (a[1:-1, 2:] + a[1:-1, :-2] + a[2:, 1:-1] + a[:-2, 1:-1])
    a[1:-1, 1:-1] = 0.25 * (b[1:-1, 2:] + b[1:-1, :-2] + b[2:, 1:-1] + b[:-2, 1:-1])


def in_place(a: Any, b: Any) -> None:
    a[1:-1, 1:-1] += 0.1 * (b[2:, 1:-1] - b[:-2, 1:-1])
    b[1:-1, 1:-1] += 0.1 * (a[2:, 1:-1] - a[:-2, 1:-1])


def row_copy(a: Any, b: Any) -> None:
    a[0, :] = a[1, :]
    b[:, -1] = b[:, -2]


def element(a: Any, b: Any) -> None:
    a[3, 4] = a[2, 4] + b[3, 3]
    b[5, 5] += 1.0


Statements = Callable[[Any, Any], None]
CASES: list[tuple[Statements, int]] = [
    (stencil, 32),
    (stencil, 100),
    (stencil, 256),
    (in_place, 100),
    (in_place, 2048),
    (row_copy, 256),
    (element, 256),
]


def compiled_step(statements: Statements) -> Statements:
    def step(a: Any, b: Any) -> None:
        for _ in range(COMPILED_TURNS):
            statements(a, b)

    compiled = ax.compile(step)
    plain, ours = ([ax.random.default_rng(seed).random((40, 40)) for seed in (1, 2)] for _ in range(2))
    step(*plain)
    compiled(*ours)
    if not np.array_equal(plain, ours):
        sys.exit(f"{statements.__name__}: the compiled step gives other bits")
    return compiled


class Loop:
    """The statements on one library and device."""

    def __init__(self, statements: Statements, size: int, library: str, device: str, compiled: bool) -> None:
        self.statements, self.device, self.turns_in_call = statements, device, 1
        self.xp = importlib.import_module(library)
        generator = np.random.default_rng(1)
        self.arrays = [self.xp.asarray(generator.random((size, size))) for _ in range(2)]
        self.best = self.time(1)
        if compiled:
            self.statements, self.turns_in_call = compiled_step(statements), COMPILED_TURNS

    def time(self, turns: int) -> float:
        statements, (a, b) = self.statements, self.arrays
        calls = -(-turns // self.turns_in_call)
        with ax.use(self.device):
            start = time.perf_counter()
            for _ in range(calls):
                statements(a, b)
            if self.xp is ax:
                ax.eval(a, b)
            elif self.xp is not np:
                self.xp.cuda.Device().synchronize()
            return (time.perf_counter() - start) / (calls * self.turns_in_call)

    def first_array(self) -> Any:
        return np.asarray(self.arrays[0].get() if self.xp.__name__ == "cupy" else self.arrays[0])


def main() -> None:
    columns = [("NumPy", "numpy", "cpu"), ("default", "ambidex", "auto"), ("CPU", "ambidex", "cpu")]
    columns += [("compiled", "ambidex", "cpu")]
    if ax.gpu_available():
        columns += [("GPU", "ambidex", "gpu"), ("compiled", "ambidex", "gpu"), ("CuPy", "cupy", "cpu")]
    print(f"{'':16}" + "".join(f"{title:>10}" for title, _, _ in columns))
    for statements, size in CASES:
        name = f"{statements.__name__} {size}"
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        loops = [
            Loop(statements, size, library, device, title == "compiled") for title, library, device in columns
        ]
        if not all(np.allclose(loop.first_array(), loops[0].first_array(), 1e-14) for loop in loops):
            sys.exit(f"{name}: the results differ")
        for _ in range(ROUNDS):
            for loop in loops:
                loop.best = min(loop.best, loop.time(max(2, int(ROUND_SECONDS / loop.best))))
        print(f"{name:16}" + "".join(f"{loop.best / 2 * 1e6:10.2f}" for loop in loops), flush=True)


if __name__ == "__main__":
    main()
