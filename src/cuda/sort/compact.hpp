// Selection by flags. backend/calls.hpp describes the call.
#pragma once

#include "backend/calls.hpp"

namespace ambidex::cuda {

void compact(const backend::Compact& call);

}  // namespace ambidex::cuda
