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
  std::uint64_t copied_bytes =
      0;  ///< Within one device, and unasked: to unshare, to pack, or to escape an overlap.
  double touched_bytes = 0;  ///< What all calls have read and written.
  // These count only while a profiler lives.
  std::uint64_t streamed_up_bytes = 0;
  std::uint64_t streamed_down_bytes = 0;
  // This always counts, but an upload is waited for only then.
  double copy_seconds = 0;
};

}  // namespace ambidex::engine
