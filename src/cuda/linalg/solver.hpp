// Factorisations through cuSOLVER, and through cuBLAS for batches. backend/backend.hpp describes the calls.
#pragma once

#include <cstdint>

#include "backend/calls.hpp"

namespace ambidex::cuda {

void lu_factor(const backend::LuFactors& lu, std::int32_t* zero_pivots);
void lu_solve(const backend::LuFactors& lu, backend::Transpose transpose, const backend::Matrices& rhs);
void qr_solve(const backend::Matrices& matrices, const backend::Matrices& rhs);

}  // namespace ambidex::cuda
