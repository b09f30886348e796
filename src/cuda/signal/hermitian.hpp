// Preparing a spectrum for cuFFT, whose real results are undefined unless it is exactly that of a real
// signal.
#pragma once

#include "backend/signals.hpp"

namespace ambidex::cuda {

/// Removes from the input of a transform to real values whatever would give them imaginary parts.
void make_hermitian(const backend::Transform& call);

}  // namespace ambidex::cuda
