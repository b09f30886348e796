// Triangular solves with a few right-hand sides.
#pragma once

#include "cuda/linalg/blas.hpp"

namespace ambidex::cuda {

/// Solves all the columns at once, on the main stream. It declines so many that cuBLAS's trsm is quicker.
bool substitute_few_columns(const TriangularSolve& call);

}  // namespace ambidex::cuda
