// Runs a fused program on the GPU, compiling it first if it is new.
#pragma once

#include "backend/program.hpp"

namespace ambidex::cuda {

void run_launch(const backend::Launch& launch);

}  // namespace ambidex::cuda
