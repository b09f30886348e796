// Inverses of small real matrices, with one matrix in each lane of a vector. A lone matrix spends most of its
// time waiting for its pivots; here the lanes share that wait.
#pragma once

#include "backend/calls.hpp"
#include "base/settings.hpp"

namespace ambidex::cpu {

/// Beyond this, a vector's worth of matrices outgrows the first-level cache.
inline constexpr int largest_simd_batch_order = 16;

/// Inverts whole vectors of matrices from `begin`, to the bits that small_matrices.cpp gives each alone, and
/// returns the first that it left. `call.any_unsettled` is not written.
std::int64_t invert_simd_batch(Simd simd, const backend::SmallSystems& call, std::int64_t begin,
                               std::int64_t end);

}  // namespace ambidex::cpu
