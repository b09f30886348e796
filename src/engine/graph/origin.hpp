// Which recording, if any, a node or a buffer was made in. See runtime/tape.hpp.
#pragma once

#include <atomic>
#include <cstdint>

namespace ambidex::engine {

using TapeNumber = std::uint32_t;

/// On any thread. While it is 0, nothing pays for a look at thread-local memory.
inline std::atomic<int> open_tapes = 0;
inline thread_local TapeNumber tape_of_thread = 0;

/// The number of the tape that this thread is recording, or 0.
inline TapeNumber current_tape() {
  return open_tapes.load(std::memory_order_relaxed) == 0 ? 0 : tape_of_thread;
}

}  // namespace ambidex::engine
