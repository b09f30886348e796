"""Statements on single elements, short vectors and small matrices, through ambidex.numpy and through NumPy.

    python bench/python/short_loops.py [WORD ...]     only the statements that hold one of the words

Each time is the best of many short bursts. A result that would stay pending is evaluated.
"""

import statistics
import sys
import timeit
from types import ModuleType
from typing import Any

import numpy

import ambidex.numpy

BURST = 200
ROUNDS = 100

STATEMENTS = [
    "x[i] = 0.5 * x[i - 1] + y[i]",
    "a[i, j] = b[i, j - 1] + b[i - 1, j]",
    "r = a[i, :j] @ a[j, :j]",
    "r = np.dot(a[i, :j], a[:j, j])",
    "a[i, j:] += c * b[k, j:]",
    "a[:, j] -= x * b[:, k]",
    "a[0, :] = a[1, :]",
    "for r in x: pass",
    "for r in a: pass",
    "r = x + y",
    "r = c * x",
    "r = np.sqrt(x)",
    "r = x[1:] - x[:-1]",
    "r = x.sum()",
    "r = np.max(x)",
    "r = x.argmax()",
    "r = x.mean()",
    "r = x.std()",
    "r = s.sum(axis=0)",
    "r = s.sum(axis=1)",
    "r = s * v",
    "r = s.T * v[:, None]",
    "r = x[picks]",
    "r = x[x > 0.5]",
    "r = np.where(x > 0.5, x, y)",
    "r = np.zeros(9)",
    "r = np.array([1.0, 2.0, 3.0])",
    "r = x.copy()",
    "r = s.reshape(-1)",
    "r = np.concatenate([x, y])",
    "r = np.cumsum(x)",
    "r = np.outer(v, v)",
    "r = np.linalg.norm(x)",
    "r = s @ v",
    "r = s @ s",
    "r = a @ x",
    "r = a @ b",
    "r = np.linalg.solve(s, v)",
    "r = np.linalg.solve(a, x)",
    "r = np.linalg.inv(s)",
    "r = np.linalg.cholesky(definite)",
]


def variables(np: ModuleType) -> dict[str, Any]:
    random = numpy.random.default_rng(0)
    a, b, s = random.random((48, 48)) + 9 * numpy.eye(48), random.random((48, 48)), random.random((24, 24))
    arrays = {"a": a, "b": b, "s": s, "x": random.random(48), "y": random.random(48), "v": random.random(24)}
    arrays |= {"definite": a @ a.T, "picks": random.integers(0, 48, 20)}
    return {name: np.array(x) for name, x in arrays.items()} | {
        "np": np,
        "i": 30,
        "j": 20,
        "k": 3,
        "c": numpy.float64(1e-9),
    }


def timer_of(np: ModuleType, statement: str) -> timeit.Timer:
    names = variables(np) | {"finish": ambidex.eval}
    timer = timeit.Timer(statement, globals=names)
    if np is not numpy and statement.startswith("r = "):
        result = eval(statement.removeprefix("r = "), names)
        if type(result) is np.ndarray and result.base is None and ambidex.explain(result).steps:
            timer = timeit.Timer(f"{statement}; finish(r)", globals=names)
    return timer


def microseconds(statement: str) -> list[float]:
    """NumPy's time and ours. They take turns, so that a busy moment of the machine slows both."""
    timers = [timer_of(np, statement) for np in (numpy, ambidex.numpy)]
    rounds = [[timer.timeit(BURST) for timer in timers] for _ in range(ROUNDS)]
    return [min(times) / BURST * 1e6 for times in zip(*rounds, strict=True)]


def main() -> None:
    ratios = []
    print(f"{'microseconds':42}{'NumPy':>8}{'Ambidex':>9}{'speed':>8}")
    for statement in STATEMENTS:
        if sys.argv[1:] and not any(word in statement for word in sys.argv[1:]):
            continue
        theirs, ours = microseconds(statement)
        ratios.append(theirs / ours)
        print(f"{statement:42}{theirs:8.2f}{ours:9.2f}{ratios[-1]:7.2f}x")
    print(f"{statistics.geometric_mean(ratios):.2f} times NumPy's speed, the lowest {min(ratios):.2f}")


if __name__ == "__main__":
    main()
