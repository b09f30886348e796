// NVRTC, which needs no GPU.
#pragma once

#include <string>

namespace ambidex::cuda {

/// Throws backend::Failure when NVRTC is not installed.
void load_compiler();

/// Machine code for compute capability `architecture`, such as 90, or PTX if NVRTC is older than the card.
std::string compile(const std::string& source, int architecture);

/// Everything beside the source on which the result of `compile` depends.
std::string compiler_signature(int architecture);

}  // namespace ambidex::cuda
