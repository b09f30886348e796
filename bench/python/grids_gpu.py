"""Sweeps beside a CUDA kernel that makes one a launch, and the rate of multigrid, on the GPU.

The peer's launches are replayed from a CUDA graph, so that Python's overhead is not charged to it. It does
the same arithmetic, and the results must have the same bits. Words on the command line choose cases.
"""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import cupy
import numpy as np

import ambidex as ax
from grids_cases import random_grid, report_poisson, solved
from harness import Case, Contender, report

ONE_SWEEP = """
extern "C" __global__ void sweep(const real* __restrict__ u, real* __restrict__ next, int side, real step) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= side || row >= side) return;
  const int i = row * side + column;
  real value = u[i];
  if (row > 0 && column > 0 && row < side - 1 && column < side - 1) {
    const real around = (u[i - side] + u[i + side]) + (u[i - 1] + u[i + 1]);
    value = fma(step, fma(real(-4), value, around), value);
  }
  next[i] = value;
}
"""


def one_sweep_a_launch(start: Any, step: float, sweeps: int) -> Contender:
    real = "float" if start.dtype == np.float32 else "double"
    kernel = cupy.RawKernel(f"typedef {real} real;{ONE_SWEEP}", "sweep")
    kernel.compile()
    side = len(start)
    grids = [cupy.asarray(start), *(cupy.empty(start.shape, start.dtype) for _ in range(2))]
    cupy.cuda.Device().synchronize()
    blocks = (-(-side // 64), -(-side // 4))
    stream = cupy.cuda.Stream(non_blocking=True)
    latest = 0
    with stream:
        stream.begin_capture()
        for i in range(sweeps):
            kernel(blocks, (64, 4), (grids[latest], grids[1 + i % 2], np.int32(side), start.dtype.type(step)))
            latest = 1 + i % 2
        graph = stream.end_capture()

    def run() -> Any:
        graph.launch(stream)
        stream.synchronize()
        return grids[latest]

    return Contender(run, cupy.asnumpy)


def cases() -> Iterator[Case]:
    for name, side, dtype, sweeps, target in [
        ("jacobi", 8192, np.float32, 96, 7),
        ("jacobi", 512, np.float32, 10_000, 3),
        ("jacobi", 4097, np.float64, 96, 1),
        ("heat", 8192, np.float32, 96, 3.5),
    ]:
        start = random_grid(side, dtype)
        solver = (
            partial(ax.pde.jacobi, sweeps=sweeps, omega=0.8)
            if name == "jacobi"
            else partial(ax.pde.heat, dt=0.2, steps=sweeps)
        )
        contenders = [solved(solver, ax.asarray(start)), one_sweep_a_launch(start, 0.2, sweeps)]
        yield Case(f"{name} {start.dtype} {side}^2 x {sweeps}", contenders, target)


def main() -> None:
    with ax.use("gpu"):
        gpu = ax.info().gpu
        print(f"{gpu.name if gpu else ''}; CuPy {cupy.__version__}")
        report(["Ambidex", "CUDA"], cases())
        if not sys.argv[1:] or "poisson" in sys.argv:
            report_poisson([(2, 1000), (2, 4097), (3, 257)])


if __name__ == "__main__":
    main()
