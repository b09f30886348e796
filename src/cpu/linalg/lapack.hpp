// Factorisations through LAPACK. backend/backend.hpp describes the calls.
#pragma once

#include <cstdint>

#include "backend/calls.hpp"

namespace ambidex::cpu {

void lu_factor(const backend::LuFactors& lu, std::int32_t* zero_pivots);
void lu_solve(const backend::LuFactors& lu, backend::Transpose transpose, const backend::Matrices& rhs);
void qr_solve(const backend::Matrices& matrices, const backend::Matrices& rhs);

}  // namespace ambidex::cpu
