"""Random numbers, transforms and convolution beside CuPy, on data that lies on the GPU.

Words on the command line choose cases, and "methods" the table of convolution methods. Every call waits for
its result.
"""

from functools import partial
from itertools import chain

import cupy
import cupyx.scipy.ndimage
import cupyx.scipy.signal

import ambidex as ax
from harness import report
from signal_cases import Peer, convolution_cases, random_cases, report_methods, transform_cases


def main() -> None:
    peer = Peer(cupy, cupy.fft, cupyx.scipy.signal, cupy.cuda.get_current_stream().synchronize, cupy.asnumpy)
    with ax.use("gpu"):
        gpu = ax.info().gpu
        print(f"{gpu.name if gpu else ''}; CuPy {cupy.__version__}")
        cases = chain(
            random_cases(peer, total=10**10, chunk=10**8, stored=3 * 10**7, target=3),
            transform_cases(peer, side=4096),
            convolution_cases(peer, partial(cupyx.scipy.ndimage.convolve, mode="constant")),
        )
        report(["Ambidex", "CuPy"], cases)
        report_methods(side=4096, most_unrolled=5e9)


if __name__ == "__main__":
    main()
