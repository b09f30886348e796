"""Random numbers, transforms and convolution beside NumPy and SciPy, on the CPU.

Words on the command line choose cases, and "methods" the table of convolution methods. SciPy's transforms get
as many threads as Ambidex has.
"""

from functools import partial
from itertools import chain

import numpy as np
import scipy

import ambidex as ax
from harness import report
from signal_cases import Peer, convolution_cases, draw_cases, estimate_cases, report_methods, transform_cases


def main() -> None:
    machine = ax.info()
    versions = f"NumPy {np.__version__}, SciPy {scipy.__version__}"
    print(f"{machine.cpu}, {machine.threads} threads, {machine.simd}; {versions}")
    peer = Peer(np, scipy.fft, scipy.signal)
    with ax.use("cpu"), scipy.fft.set_workers(machine.threads):
        cases = chain(
            estimate_cases(peer, np.random.default_rng(0), total=2 * 10**7, chunk=50_000, target=4),
            draw_cases(peer, stored=10**6),
            transform_cases(peer, side=2048),
            convolution_cases(peer, partial(scipy.ndimage.convolve, mode="constant")),
        )
        report(["Ambidex", "peer"], cases)
        report_methods(side=1024, most_unrolled=3e8)


if __name__ == "__main__":
    main()
