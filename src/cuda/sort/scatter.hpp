// Writes to scattered places. backend/calls.hpp describes the call.
#pragma once

#include "backend/calls.hpp"

namespace ambidex::cuda {

void scatter(const backend::Scatter& call);

}  // namespace ambidex::cuda
