// The inverse in place. backend/backend.hpp describes the call.
#pragma once

#include "backend/calls.hpp"

namespace ambidex::cuda {

bool invert(const backend::Matrices& matrices);

}  // namespace ambidex::cuda
