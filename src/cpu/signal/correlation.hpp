// Direct convolution.
#pragma once

#include "backend/signals.hpp"

namespace ambidex::cpu {

void correlate_directly(const backend::DirectCorrelation& call);

}  // namespace ambidex::cpu
