// Fourier transforms of blocks, by cuFFT.
#pragma once

#include "backend/signals.hpp"

namespace ambidex::cuda {

void fourier_transform(const backend::Transform& call);

}  // namespace ambidex::cuda
