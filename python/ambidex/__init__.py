"""Arrays for scientific computing, on the CPU or an NVIDIA GPU.

The namespace follows the Python array API standard, 2024.12 edition. Element-wise work is recorded, and runs
in one fused pass on whichever device should finish first.
"""

import math as _math

import numpy as _numpy

from ambidex import _blas_threads as _blas_threads  # It must come first.
from ambidex import fft as fft
from ambidex import linalg as linalg
from ambidex import pde as pde
from ambidex import random as random
from ambidex import signal as signal
from ambidex import sparse as sparse
from ambidex._compile import compile as compile
from ambidex._core import *  # noqa: F403
from ambidex._core import __array_api_version__ as __array_api_version__
from ambidex._core import __version__ as __version__
from ambidex._devices import GpuInfo as GpuInfo
from ambidex._devices import Info as Info
from ambidex._devices import info as info
from ambidex._devices import use as use
from ambidex._dtypes import can_cast as can_cast
from ambidex._dtypes import finfo as finfo
from ambidex._dtypes import iinfo as iinfo
from ambidex._dtypes import isdtype as isdtype
from ambidex._dtypes import result_type as result_type
from ambidex._errors import CompileError as CompileError
from ambidex._errors import DeviceError as DeviceError
from ambidex._errors import FallbackError as FallbackError
from ambidex._errors import FallbackWarning as FallbackWarning
from ambidex._errors import FileError as FileError
from ambidex._importing import asarray as asarray
from ambidex._importing import from_dlpack as from_dlpack
from ambidex._inspection import __array_namespace_info__ as __array_namespace_info__
from ambidex._iterate import Iterated as Iterated
from ambidex._iterate import iterate as iterate
from ambidex._profiling import Fallback as Fallback
from ambidex._profiling import Profiler as Profiler
from ambidex._profiling import Report as Report
from ambidex._profiling import Step as Step
from ambidex._profiling import Times as Times
from ambidex._profiling import explain as explain
from ambidex._unique import unique_all as unique_all
from ambidex._unique import unique_counts as unique_counts
from ambidex._unique import unique_inverse as unique_inverse

e = _math.e
inf = _math.inf
nan = _math.nan
pi = _math.pi
newaxis = None

bool = _numpy.bool
int8 = _numpy.int8
int16 = _numpy.int16
int32 = _numpy.int32
int64 = _numpy.int64
uint8 = _numpy.uint8
uint16 = _numpy.uint16
uint32 = _numpy.uint32
uint64 = _numpy.uint64
float32 = _numpy.float32
float64 = _numpy.float64
complex64 = _numpy.complex64
complex128 = _numpy.complex128
