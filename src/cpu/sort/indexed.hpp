// Writes to scattered places, and selection by flags. backend/calls.hpp describes the calls.
#pragma once

#include "backend/calls.hpp"

namespace ambidex::cpu {

void scatter(const backend::Scatter& call);
void compact(const backend::Compact& call);

}  // namespace ambidex::cpu
