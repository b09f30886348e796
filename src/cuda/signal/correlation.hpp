// Direct convolution.
#pragma once

#include "backend/signals.hpp"

namespace ambidex::cuda {

/// Declines when there are more tiles than a grid can have.
bool correlate_directly(const backend::DirectCorrelation& call);

}  // namespace ambidex::cuda
