"""Where work runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from ambidex import _core


@contextmanager
def use(device: Literal["auto", "cpu", "gpu"], /) -> Iterator[None]:
    """Pins the operations that this thread calls within the block, even those evaluated later.

    Raises DeviceError, with the reason, if the GPU is asked for and unavailable.
    """
    pin = _core._Pin(device)
    try:
        yield
    finally:
        pin.release()


@dataclass(frozen=True)
class GpuInfo:
    """The GPU that work can run on."""

    name: str
    compute_capability: str
    driver: str
    multiprocessors: int
    memory_bytes: int


@dataclass(frozen=True)
class Info:
    """This machine as the library sees it.

    `no_gpu_reason` is empty when there is a GPU, and `profile` is empty when costs are estimated.
    """

    version: str
    cpu: str
    threads: int
    simd: str
    blas: str
    blas_kernel: str
    gpu: GpuInfo | None
    no_gpu_reason: str
    profile: str


def info() -> Info:
    """Describes this machine. The first call starts CUDA."""
    fields = _core._info()
    gpu = fields.pop("gpu", None)
    return Info(**fields, gpu=GpuInfo(**gpu) if gpu else None)
