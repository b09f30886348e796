// Totals of what the engine has done, with which tests check speed behaviour without a clock.
#pragma once

#include <cstdint>

namespace ambidex::engine {

/// Work small enough to run at once on the calling thread is not counted.
struct Counters {
  std::uint64_t cpu_calls = 0;
  std::uint64_t gpu_calls = 0;
  std::uint64_t declined_calls = 0;
  std::uint64_t streamed_products = 0;  ///< Their copies are not counted below.
  std::uint64_t uploads = 0;
  std::uint64_t downloads = 0;
  std::uint64_t uploaded_bytes = 0;
  std::uint64_t downloaded_bytes = 0;
  std::uint64_t evictions = 0;
};

/// Guarded by the evaluation lock.
Counters& counters();

}  // namespace ambidex::engine
