// Sorting. backend/calls.hpp describes the call.
#pragma once

#include "backend/calls.hpp"

namespace ambidex::cpu {

void sort(const backend::Sort& call);

}  // namespace ambidex::cpu
