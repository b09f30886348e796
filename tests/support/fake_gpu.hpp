// A stand-in for the CUDA module on host memory, to test placement, transfers and eviction without a GPU.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <limits>
#include <mutex>
#include <optional>
#include <thread>

#include "backend/gpu.hpp"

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

/// The same stand-in before CUDA has started, which the driver describes as `description`. It notes the steps
/// of its start-up.
struct ColdGpu {
  struct Step {
    std::once_flag once;
    std::atomic<bool> has_begun = false;
    std::atomic<bool> has_ended = false;
    std::atomic<bool> ran_in_background = false;
  };

  explicit ColdGpu(backend::Card described);
  ~ColdGpu();

  const backend::Card description;
  const std::thread::id own_thread = std::this_thread::get_id();
  std::chrono::milliseconds delay{0};  ///< Of each step.
  std::optional<backend::GpuLibrary> missing;
  Step inquiry;
  Step start;
  Step compilation;  ///< The first.
  std::array<Step, 3> libraries;
  std::atomic<int> compilations = 0;
};

}  // namespace ambidex::testing
