"""This build beside another, on the kinds of work in docs/performance.md.

    releases.py cpu|gpu OTHER [WORD ...]

OTHER is the folder `lib` of the other build. Each build runs in a process of its own, and they take turns.
Words choose cases. The cases use only what release 0.1.0 has.
"""

import functools
import os
import signal
import statistics
import subprocess
import sys
import time
from typing import Any

TURNS = 6
TURN_SECONDS = 0.04
ALLOWED_LOSS = 1.05

# A name such as `f4(m, n)` stands for random values of that type and shape. N is 8192 on a GPU, and 2048 on
# the CPU.
CASES = """
f4(N, N) @ f4(N, N); f4(4000, 4000) @ f4(4000, 4000); f4(1500, 1500) @ f4(1500, 1500)
f4(N, 512) @ f4(512, N); f4(1000, 1000) @ f4(1000, 1000); f4(512, 512) @ f4(512, 512); f4(64, 64) @ f4(64, 64)
f4(64, 16384) @ f4(16384, 64); f4(10**6, 8) @ f4(8, 8); f8(N, N) @ f8(N, N); f8(N, N) @ f8(N)
np.asarray(ax.asarray(host(N // 2, 'f4')) @ ax.asarray(host(N // 2, 'f4')))
np.asarray(ax.asarray(host(N, 'f8')) @ ax.asarray(host(N, 'f8')))
la.inv(f8(500, 500)); la.inv(f8(1000, 1000)); la.inv(f8(3000, 3000)); la.inv(f8(N, N)); la.inv(f4(N, N))
la.inv(f8(120 * N, 8, 8)); la.inv(f8(12 * N, 32, 32)); la.solve(f8(120 * N, 8, 8), f8(120 * N, 8, 1))
la.solve(f8(12 * N, 32, 32), f8(12 * N, 32, 1)); la.lu(f8(3000, 3000)); la.lu(f8(N, N))
la.cholesky(positive(N, N)); la.cholesky(positive(120 * N, 8, 8)); la.qr(f8(N, N // 4))
la.eigh(positive(N // 4, N // 4)); la.svd(f8(768, 768)); la.lstsq(f8(50_000, 256), f8(50_000, 1))[0]
chain(ax, f4(N * N), f4(N * N) - 1, f4(N * N) + 1); 2 * f4(N * N) + 1; ax.exp(f4(N * N)); f4(N, N).T + 0
ax.sum(f4(N * N)); ax.sum(f4(N, N), axis=0); ax.sum(f4(N, N), axis=1); ax.max(f8(N, N), axis=0)
ax.argmax(f4(N, N), axis=1); ax.cumulative_sum(f4(N * N)); ax.sort(f4(N * N)); ax.sort(f4(N, N))
ax.argsort(f4(N * N)); ax.take(f4(N, N), ax.arange(N)[::-1], axis=0); f4(N * N)[f4(N * N) > 0]
ax.sum(draws.random(15 * N * N, dtype=ax.float32) < 0.5); ax.sum(draws.standard_normal(4 * N * N, ax.float32))
draws.standard_normal(N * N // 2); draws.gamma(2.5, size=N * N // 2); draws.poisson(30, N * N // 2)
ax.fft.rfftn(f4(N // 2, N // 2)); ax.fft.fft(f8(N, 1024) + 0j)
ax.signal.convolve(f4(N // 2, N // 2), f4(5, 5), 'same')
ax.signal.convolve(f4(N // 2, N // 2), f4(63, 63), 'same')
ax.iterate(lambda x: ax.sin(x) + 1, (f4(12 * N),), 1000).state
ax.sum(abs(f4(N * N // 64, 1) - f4(N // 2)), axis=1)
ax.pde.jacobi(f4(N, N), sweeps=100); ax.pde.jacobi(f4(512, 512), sweeps=1000)
ax.pde.poisson(0 * f8(N // 4 + 1, N // 4 + 1), f8(N // 4 + 1, N // 4 + 1), tol=1e-8)
f8(8) + 1; ax.sum(f8(8)); ax.sort(f8(8)); f8(8)[1:] - f8(8)[:-1]; f8(8)[3]
""".strip().replace("\n", "; ").split("; ")  # fmt: skip


def variables(device: str) -> dict[str, Any]:
    import numpy as np

    import ambidex as ax
    from harness import chain

    @functools.lru_cache(maxsize=4)
    def noise(dtype: Any, *shape: int) -> ax.Array:
        values = ax.random.default_rng(1).standard_normal(shape, dtype)
        ax.eval(values)
        return values

    @functools.lru_cache(maxsize=1)
    def positive(*shape: int) -> ax.Array:
        half = noise(ax.float64, *shape)
        values = half + half.mT + 8 * shape[-1] ** 0.5 * ax.eye(shape[-1])
        ax.eval(values)
        return values

    return {
        "N": 8192 if device == "gpu" else 2048,
        "ax": ax,
        "la": ax.linalg,
        "np": np,
        "chain": chain,
        "draws": ax.random.default_rng(2),
        "f4": functools.partial(noise, ax.float32),
        "f8": functools.partial(noise, ax.float64),
        "host": functools.lru_cache(maxsize=1)(lambda n, dtype: np.full((n, n), 0.3, dtype)),
        "positive": positive,
    }


def serve(device: str) -> None:
    """Answers each expression that it is sent with its best time."""
    names = variables(device)
    ax = names["ax"]
    for line in sys.stdin:
        code = compile(line, "case", "eval")
        best, end = float("inf"), time.perf_counter() + TURN_SECONDS
        while best == float("inf") or time.perf_counter() < end:
            start = time.perf_counter()
            result = eval(code, names)
            ax.eval(*(x for x in (result if isinstance(result, tuple) else [result]) if type(x) is ax.Array))
            best = min(best, time.perf_counter() - start)
            del result
        print(best, flush=True)


def start(device: str, **variables: str) -> subprocess.Popen[str]:
    command = [sys.executable, __file__, "serve", device]
    environment = {**os.environ, "AMBIDEX_DEVICE": device, **variables}
    return subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def time_case(case: str, *builds: subprocess.Popen[str]) -> list[float]:
    for build in builds:
        print(case, file=build.stdin, flush=True)
    return [float(build.stdout.readline()) for build in builds if build.stdout is not None]


def time_alone(case: str, build: subprocess.Popen[str], idle: subprocess.Popen[str]) -> float:
    """The idle process is stopped, since its BLAS threads would go on spinning."""
    idle.send_signal(signal.SIGSTOP)
    try:
        return time_case(case, build)[0]
    finally:
        idle.send_signal(signal.SIGCONT)


def compare(device: str, other: str, words: list[str]) -> None:
    libraries = f"{other}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    ratios = []
    with start(device, PYTHONPATH=f"{other}/python", LD_LIBRARY_PATH=libraries) as old, start(device) as new:
        print(f"{'ms':70}{'other':>10}{'this':>10}{'time':>8}")
        for case in CASES:
            if words and not any(word in case for word in words):
                continue
            time_case(case, old, new)  # Both make their inputs and kernels at once.
            turns = [(time_alone(case, old, new), time_alone(case, new, old)) for _ in range(TURNS)]
            theirs, ours = map(min, zip(*turns, strict=True))
            ratios.append(ours / theirs)
            verdict = "  slower" if ratios[-1] > ALLOWED_LOSS else ""
            print(
                f"{case[:69]:70}{theirs * 1e3:10.4f}{ours * 1e3:10.4f}{ratios[-1]:8.2f}{verdict}", flush=True
            )
    print(f"{statistics.geometric_mean(ratios):.2f} times the other's time, and at most {max(ratios):.2f}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["serve", device]:
            serve(device)
        case [("cpu" | "gpu") as device, other, *words]:
            compare(device, other, words)
        case _:
            sys.exit(__doc__)
