"""Times the same work in several libraries, in turns, after checking that their results agree."""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

ROUNDS = 5
ROUND_SECONDS = 0.02
# OpenBLAS's threads spin for about 0.1 s after a call, on the cores that the next library needs.
BLAS_PAUSE_SECONDS = 0.25


@dataclass
class Contender:
    """`run` does the work and waits for it. `to_numpy` brings its result to the host."""

    run: Callable[[], Any]
    to_numpy: Callable[[Any], Any] = np.asarray


@dataclass
class Case:
    """The first contender is Ambidex, whose result is checked against that of the second.

    `target` is the least speed that is wanted, as a multiple of the best peer's. Results may differ by
    `tolerance` times their largest magnitude.
    """

    name: str
    contenders: Sequence[Contender]
    target: float
    tolerance: float = 0


def chain(xp: Any, x: Any, y: Any, z: Any) -> Any:
    return 2 * x + y * xp.exp(-(z * z)) - xp.sqrt(xp.abs(x * y))


def verify(case: Case) -> None:
    ours, expected = [each.to_numpy(each.run()) for each in case.contenders[:2]]
    if ours.shape != expected.shape or ours.dtype != expected.dtype:
        sys.exit(f"{case.name}: got {ours.dtype} {ours.shape}, expected {expected.dtype} {expected.shape}")
    if case.tolerance == 0:
        agrees = np.array_equal(ours, expected)
    else:
        agrees = np.abs(ours - expected).max() <= case.tolerance * np.abs(expected).max()
    if not agrees:
        sys.exit(f"{case.name}: the results differ")


def seconds_per_call(run: Callable[[], Any], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        run()
    return (time.perf_counter() - start) / calls


def best_times(contenders: Sequence[Contender], pause: float = 0) -> list[float]:
    """The least time of each over the rounds. Taking turns spreads other programs' noise over all of them.

    Each turn of a round follows a `pause` of that many seconds.
    """
    present = [(i, each.run) for i, each in enumerate(contenders)]
    best = [np.inf] * len(contenders)
    for i, run in present:
        if i > 1:
            run()  # The first two have run already, to be verified.
        best[i] = seconds_per_call(run, 1)
    for _ in range(ROUNDS):
        for i, run in present:
            if pause:
                time.sleep(pause)
            best[i] = min(best[i], seconds_per_call(run, max(1, int(ROUND_SECONDS / best[i]))))
    return best


def show_time(seconds: float) -> str:
    unit, scale = ("ms", 1e3) if seconds >= 1e-4 else ("us", 1e6)
    return f"{seconds * scale:.3f} {unit}"


def report(libraries: Sequence[str], cases: Iterable[Case], pause: float = 0) -> None:
    """Prints a row for each case whose name holds one of the command line's words, or for every case."""
    print(f"{'':34}" + "".join(f"{name:>12}" for name in libraries) + f"{'speed':>8}{'target':>8}")
    for case in cases:
        if sys.argv[1:] and not any(word in case.name for word in sys.argv[1:]):
            continue
        verify(case)
        times = best_times(case.contenders, pause)
        speed = min(times[1:]) / times[0]
        cells = "".join(f"{show_time(seconds):>12}" for seconds in times)
        verdict = "" if speed >= case.target else "  missed"
        print(f"{case.name:34}{cells}{speed:7.2f}x{case.target:7.2f}x{verdict}", flush=True)
