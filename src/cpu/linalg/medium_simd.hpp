// `solve_small` and `small_cholesky` for matrices above `largest_small_order`.
#pragma once

#include "backend/decompositions.hpp"

namespace ambidex::cpu {

/// It gives no exact rcond.
void solve_medium(const backend::SmallSystems& call);

void medium_cholesky(const backend::SmallMatrices& batch, bool upper, void* factors);

}  // namespace ambidex::cpu
