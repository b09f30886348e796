// float64 products from integer ones, for cards whose own float64 is slow.
#pragma once

#include "cuda/linalg/blas.hpp"

namespace ambidex::cuda {

/// Declines unless the profile asks for it, the product is large, and this cuBLAS can do it.
bool emulated_product(const Gemm& call);

}  // namespace ambidex::cuda
