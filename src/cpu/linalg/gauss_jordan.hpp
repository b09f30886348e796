// The inverse in place. backend/backend.hpp describes the call.
#pragma once

#include "backend/calls.hpp"

namespace ambidex::cpu {

bool invert(const backend::Matrices& matrices);

}  // namespace ambidex::cpu
