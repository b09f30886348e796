// A stand-in for the CUDA module on host memory, to test placement, transfers and eviction without a GPU.
#pragma once

#include <cstddef>
#include <limits>

#include "backend/backend.hpp"

namespace ambidex::testing {

/// Takes the GPU's place while it lives. It computes with the CPU back end, poisons the memory that it hands
/// out, and fails any launch that is given host memory.
class FakeGpu {
 public:
  explicit FakeGpu(std::size_t capacity = std::numeric_limits<std::size_t>::max());
  ~FakeGpu();
  FakeGpu(const FakeGpu&) = delete;
  FakeGpu& operator=(const FakeGpu&) = delete;

  /// `compilations` counts the different programs that it has run.
  static backend::GpuState& state();

  /// Counts down with each allocation, and those from 0 on fail. Below 0, none does.
  static inline std::int64_t allocations_left = -1;
};

}  // namespace ambidex::testing
