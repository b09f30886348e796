// LU with partial pivoting, on the panel kernel of the inverse.
#pragma once

#include "backend/calls.hpp"

namespace ambidex::cuda {

/// `lu_factor` of backend/backend.hpp, for matrices that are worth a launch sequence each. It may decline.
bool factor_in_blocks(const backend::LuFactors& lu, std::int32_t* zero_pivots);

}  // namespace ambidex::cuda
