// Stable sorting. backend/calls.hpp describes the call.
#pragma once

#include "backend/calls.hpp"

namespace ambidex::cuda {

void sort(const backend::Sort& call);

}  // namespace ambidex::cuda
