// Fourier transforms of blocks, by cuFFT.
#pragma once

#include "backend/signals.hpp"

namespace ambidex::cuda {

void fourier_transform(const backend::Transform& call);

/// Opens cuFFT, which needs no CUDA context.
void load_fft();

}  // namespace ambidex::cuda
