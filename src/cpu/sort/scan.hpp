// Running sums and products. backend/calls.hpp describes the call.
#pragma once

#include "backend/calls.hpp"

namespace ambidex::cpu {

void scan(const backend::Scan& call);

}  // namespace ambidex::cpu
