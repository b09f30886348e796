// Long transforms, folded into matrices so that they keep to the cache and use every thread.
#pragma once

#include "backend/signals.hpp"

namespace ambidex::cpu {

/// Transforms the last axis alone, from the input to the output. It declines rows that are short or nearly
/// prime, and real ones of odd length.
bool transform_folded_rows(const backend::Transform& call);

}  // namespace ambidex::cpu
