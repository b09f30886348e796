// Matrix products on the GPU.
#pragma once

#include "backend/calls.hpp"
#include "cuda/linalg/blas.hpp"

namespace ambidex::cuda {

/// On the main stream, by the fastest kernel that is as accurate as cuBLAS.
void gemm(const Gemm& call);

void matmul(const backend::Product& product);

}  // namespace ambidex::cuda
