// Runs only those rows of waiting launches on which a few elements depend. A loop that probes a field at
// every step can then leave the other rows to one wavefront over several steps.
#pragma once

#include <span>

#include "cpu/fused/footprints.hpp"

namespace ambidex::cpu {

/// Gives the `wanted` bytes the values that running all the launches would give them.
/// `finished` has the rows of each launch that have run, also after an exception. If the bytes depend on
/// more than a thin band of rows, it runs nothing and returns false.
bool run_dependence_cone(std::span<const backend::Launch> launches, std::span<Rows> finished,
                         std::span<const char> wanted);

}  // namespace ambidex::cpu
