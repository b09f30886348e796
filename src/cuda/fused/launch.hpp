// Runs a fused program on the GPU, compiling it first if it is new.
#pragma once

#include <cuda_runtime_api.h>

#include "backend/program.hpp"
#include "base/function_ref.hpp"

namespace ambidex::cuda {

struct PreparedLaunch {
  cudaKernel_t kernel = nullptr;
  unsigned blocks = 0;
  unsigned threads = 0;
  std::size_t shared_bytes = 0;
  std::vector<std::int64_t> words;  ///< The kernel's one argument.
};

/// The result holds until the next call. `workspace` gives so many bytes, which may be none.
const PreparedLaunch& prepare_launch(const backend::Launch& launch,
                                     FunctionRef<void*(std::size_t)> workspace);

void run_launch(const backend::Launch& launch);

}  // namespace ambidex::cuda
