// Totals of what the engine has done, for the profiler, and for tests of speed behaviour.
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
  // These count only while a profiler lives.
  std::uint64_t streamed_up_bytes = 0;
  std::uint64_t streamed_down_bytes = 0;
  // These always count, but an upload is waited for only then.
  double copy_seconds = 0;
  double start_seconds = 0;  ///< Spent on waiting for CUDA, and for libraries that start in the background.
};

/// Guarded by the evaluation lock.
Counters& counters();

}  // namespace ambidex::engine
