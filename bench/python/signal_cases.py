"""The random numbers, transforms and convolutions that signal_cpu.py and signal_gpu.py time."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import ambidex as ax
from harness import Case, Contender, best_times, seconds_per_call, show_time

METHODS = ("direct", "unrolled", "fft", "auto")


@dataclass
class Peer:
    """`xp` is NumPy or CuPy, and `fft` and `signal` are SciPy's modules for it. `wait` waits for its work."""

    xp: Any
    fft: Any
    signal: Any
    wait: Callable[[], None] = lambda: None
    to_numpy: Callable[[Any], Any] = np.asarray

    def copy_of(self, x: Any) -> Any:
        return self.xp.array(self.xp.from_dlpack(x.copy()))

    def contender(self, work: Callable[..., Any], *arguments: Any) -> Contender:
        def run() -> Any:
            result = work(*arguments)
            self.wait()
            return result

        return Contender(run, self.to_numpy)


def ours(work: Callable[..., Any], *arguments: Any, **options: Any) -> Contender:
    def run() -> Any:
        result = work(*arguments, **options)
        ax.eval(result)
        return result

    return Contender(run)


def least_time(contender: Contender) -> float:
    return min(seconds_per_call(contender.run, 1) for _ in range(5))


def thinned(contenders: list[Contender]) -> list[Contender]:
    """Only every 17th row or element is compared, which saves seconds on the host."""
    return [Contender(each.run, lambda x, fetch=each.to_numpy: fetch(x[::17])) for each in contenders]


def noise(shape: tuple[int, ...], dtype: str = "float32") -> Any:
    random = ax.random.default_rng(len(shape) + shape[-1])
    values = random.standard_normal(shape)
    values = (values + 1j * random.standard_normal(shape) if "complex" in dtype else values).astype(dtype)
    ax.eval(values)
    return values


def quarter_circle(random: Any, count: int, dtype: Any) -> Any:
    x, y = random.random(count, dtype=dtype), random.random(count, dtype=dtype)
    return x * x + y * y < 1


def normal_tail(random: Any, count: int, dtype: Any) -> Any:
    return random.standard_normal(count, dtype=dtype) > 1


def estimate(xp: Any, random: Any, event: Callable[..., Any], total: int, chunk: int, dtype: Any) -> Any:
    """The event's probability. A peer needs chunks, which it gets in the size that suits it."""
    hits = sum(xp.count_nonzero(event(random, chunk, dtype)) for _ in range(total // chunk))
    return xp.asarray(hits / total)


def estimate_cases(peer: Peer, their_random: Any, total: int, chunk: int, target: float) -> Iterator[Case]:
    for event in (quarter_circle, normal_tail):
        for dtype in (np.float32, np.float64):
            contenders = [
                ours(estimate, ax, ax.random.default_rng(0), event, total, total, dtype),
                peer.contender(estimate, peer.xp, their_random, event, total, chunk, dtype),
            ]
            yield Case(f"{event.__name__} {dtype.__name__}, {total:.0e}", contenders, target, 20 / total**0.5)


def draw_cases(peer: Peer, stored: int) -> Iterator[Case]:
    generators = ax.random.default_rng(0), peer.xp.random.default_rng(0)
    draws = {
        "random": (),
        "standard_normal": (),
        "integers": (0, 1000),
        "gamma": (2.5, 1.0),
        "poisson": (40.0,),
        "binomial": (100, 0.3),
    }
    for name, parameters in draws.items():
        mine, theirs = (partial(getattr(random, name), *parameters, size=stored) for random in generators)
        contenders = [ours(mine), peer.contender(theirs)]
        # The streams differ, so the spreads are compared.
        contenders[0].to_numpy = lambda values: np.asarray(ax.std(values))
        contenders[1].to_numpy = lambda values: np.asarray(peer.to_numpy(values.std()))
        yield Case(f"stored {name}, {stored:.0e}", contenders, 0.9, 10 / stored**0.5)


def transform_cases(peer: Peer, side: int) -> Iterator[Case]:
    for name, shape, dtype in [
        ("fft", (side * side,), "complex64"),
        ("fft", (side, side), "complex128"),
        ("fft", (1_000_003,), "complex64"),
        ("ifft", (side, side), "complex64"),
        ("rfft", (side * side,), "float64"),
        ("fftn", (side, side), "complex64"),
        ("rfftn", (side, side), "float32"),
        ("irfftn", (side, side // 2 + 1), "complex64"),
        ("fftn", (side // 16,) * 3, "complex128"),
    ]:
        x = noise(shape, dtype) if name != "irfftn" else ax.fft.rfftn(noise((side, side)))
        contenders = [
            ours(getattr(ax.fft, name), x),
            peer.contender(getattr(peer.fft, name), peer.copy_of(x)),
        ]
        yield Case(
            f"{name} {'x'.join(map(str, shape))} {dtype}",
            thinned(contenders),
            0.9,
            50 * float(np.finfo(dtype).eps),
        )


def convolution_cases(peer: Peer, direct: Callable[[Any, Any], Any]) -> Iterator[Case]:
    """The peer's time is that of its quickest function for each size. `direct` is its best direct one."""
    image = noise((4096, 4096))
    theirs = peer.copy_of(image)
    for taps in (5, 63):
        weights = noise((taps, taps))
        functions = [partial(each, mode="same") for each in (peer.signal.fftconvolve, peer.signal.oaconvolve)]
        functions = [direct, functions[0]] if taps < 20 else functions
        their_weights = peer.copy_of(weights)
        rivals = [peer.contender(each, theirs, their_weights) for each in functions]
        contenders = [ours(ax.signal.convolve, image, weights, "same"), min(rivals, key=least_time)]
        yield Case(f"convolve 4096^2, {taps}x{taps}", thinned(contenders), 1, 1e-5)


def method_problems(side: int) -> Iterator[tuple[str, float, Callable[..., Any]]]:
    """Each has a name, the multiply-adds of the direct method, and a function of the method."""
    for shape, filters in [
        ((side, side), (3, 5, 9, 15, 23, 33, 63)),
        ((256, 256), (5, 31)),
        ((side * side,), (16, 128, 512, 4096)),
    ]:
        x = noise(shape)
        for taps in filters:
            weights = noise((taps,) * len(shape))
            yield (
                f"{shape} * {weights.shape}",
                x.size * weights.size,
                partial(ax.signal.convolve, x, weights, "same"),
            )
    batch = side // 16
    for images, filters, stride in [
        ((batch, 1, 32, 32), (6, 1, 5, 5), 1),
        ((batch, 6, 14, 14), (16, 6, 5, 5), 1),
        ((batch // 8, 64, 58, 58), (64, 64, 3, 3), 1),
        ((batch // 8, 3, 229, 229), (32, 3, 7, 7), 2),
    ]:
        x, weights = noise(images), noise(filters)
        result = ax.signal.conv2d(x, weights, stride=stride)
        products = result.size * weights.size / filters[0]
        yield f"{images} {filters}", products, partial(ax.signal.conv2d, x, weights, stride=stride)
        yield (
            "  its weight gradient",
            products,
            partial(ax.signal.conv2d_weight_gradient, result, x, filters, stride=stride),
        )


def report_methods(side: int, most_unrolled: float) -> None:
    """The table from which the rates in src/ops/signal/costs.cpp are set. The automatic choice should take at
    most 1.2 times the best. Single filters are not unrolled beyond `most_unrolled` multiply-adds."""
    if sys.argv[1:] and "methods" not in sys.argv[1:]:
        return
    print(
        f"\n{'methods, float32':38}{'products':>10}"
        + "".join(f"{name:>12}" for name in METHODS)
        + "  auto/best"
    )
    for name, products, work in method_problems(side):
        skipped = "unrolled" if "*" in name and products > most_unrolled else None
        contenders = {method: ours(work, method=method) for method in METHODS if method != skipped}
        results = [each.run() for each in contenders.values()]
        first, *others = (ax.reshape(result, -1) for result in results)
        if any(float(ax.max(abs(other - first))) > 1e-4 * float(ax.max(abs(first))) for other in others):
            sys.exit(f"{name}: the methods differ")
        times = dict(zip(contenders, best_times(list(contenders.values())), strict=True))
        cells = "".join(f"{show_time(times[method]) if method in times else '':>12}" for method in METHODS)
        ratio = times["auto"] / min(times.values())
        print(f"{name:38}{products:10.1e}{cells}{ratio:10.2f}{'  missed' if ratio > 1.2 else ''}", flush=True)
