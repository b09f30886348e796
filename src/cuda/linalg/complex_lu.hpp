// LU factors of complex matrices that are small or many.
#pragma once

#include "backend/backend.hpp"

namespace ambidex::cuda {

/// As `Backend::lu_factor`. It chooses pivots by |re| + |im| as LAPACK does, where cuBLAS takes the modulus.
void factor_complex_batch(const backend::LuFactors& lu, std::int32_t* zero_pivots);

}  // namespace ambidex::cuda
