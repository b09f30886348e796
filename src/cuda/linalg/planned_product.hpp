// Short float32 products by cuBLASLt, whose choice of kernel is kept for each shape. SGEMM chooses again on
// every call, which takes the host over a microsecond.
#pragma once

#include "cuda/linalg/blas.hpp"

namespace ambidex::cuda {

/// Queues the product on the main stream, or returns false, with nothing written.
bool planned_product(const Gemm& call);

}  // namespace ambidex::cuda
