"""Random numbers, transforms and convolution beside CuPy, on data that lies on the GPU.

Words on the command line choose cases, and "methods" the table of convolution methods. Every call waits for
its result.
"""

import sys
from functools import partial
from itertools import chain

import cupy
import cupyx.scipy.ndimage
import cupyx.scipy.signal

import ambidex as ax
from harness import report, seconds_per_call
from signal_cases import (
    Peer,
    convolution_cases,
    draw_cases,
    estimate,
    estimate_cases,
    ours,
    quarter_circle,
    report_methods,
    transform_cases,
)


def report_long_estimate(peer: Peer) -> None:
    """Each side is timed once, since CuPy takes most of a second."""
    total = 10**10
    mine = ours(estimate, ax, ax.random.default_rng(0), quarter_circle, total, total, cupy.float64)
    theirs = peer.contender(estimate, cupy, cupy.random, quarter_circle, total, 10**8, cupy.float64)
    pi = 4 * float(mine.run())
    times = [seconds_per_call(each.run, 1) for each in (mine, theirs)]
    print(f"pi = {pi:.6f} from 1e10 float64 points: {times[0]:.3f} s; CuPy {times[1]:.3f} s")


def main() -> None:
    peer = Peer(cupy, cupy.fft, cupyx.scipy.signal, cupy.cuda.get_current_stream().synchronize, cupy.asnumpy)
    with ax.use("gpu"):
        gpu = ax.info().gpu
        print(f"{gpu.name if gpu else ''}; CuPy {cupy.__version__}")
        cases = chain(
            estimate_cases(peer, cupy.random, total=10**9, chunk=10**8, target=3),
            draw_cases(peer, stored=3 * 10**7),
            transform_cases(peer, side=4096),
            convolution_cases(peer, partial(cupyx.scipy.ndimage.convolve, mode="constant")),
        )
        report(["Ambidex", "CuPy"], cases)
        if not sys.argv[1:]:
            report_long_estimate(peer)
        report_methods(side=4096, most_unrolled=5e9)


if __name__ == "__main__":
    main()
