// Real products of a few tens of microseconds, summed in float64 on Hopper's tensor cores.
#pragma once

#include "cuda/blas.hpp"

namespace ambidex::cuda {

/// Queues the products on the main stream, or returns false, with nothing written, when cuBLAS is faster.
bool small_product(const Gemm& call);

}  // namespace ambidex::cuda
