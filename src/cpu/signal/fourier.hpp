// Fourier transforms of blocks.
#pragma once

#include "backend/signals.hpp"

namespace ambidex::cpu {

void fourier_transform(const backend::Transform& call);

}  // namespace ambidex::cpu
