// Element-wise launches that wait to run on the CPU, as those for a GPU wait in its stream. Several of them
// together can keep their rows in the cache. Their buffers count as written already: asking for the host
// address of one runs the queue first, and reading a few of its elements runs the rows that those depend on.
#pragma once

#include <atomic>
#include <span>

#include "backend/program.hpp"

namespace ambidex::engine {

/// The host copy of a buffer.
struct HostCopy {
  const std::size_t bytes;
  std::atomic<void*> data = nullptr;
  std::atomic<bool> is_queued = false;  ///< Whether a waiting launch reads or writes it.
};

namespace host_queue {

/// Adds a launch whose addresses lie in `copies`, which came from cpu::allocate. It needs the evaluation
/// lock.
void add(const backend::Launch& launch, std::span<HostCopy* const> copies);

/// Gives a blank copy the memory of one that has died in the queue, if there is one of its size.
void recycle_into(HostCopy& copy);

/// Runs all that waits. It cannot be interrupted. If it fails for lack of memory, the rest goes on waiting.
void run();

/// Runs enough of the queue for these bytes to be read, which may be all of it.
void run_for(std::span<const char> wanted);

/// Runs the queue if much memory would be freed by that.
void make_room();

/// Takes over the memory that `copy` had, if a launch still needs it, and says whether it did.
bool keep_memory_of(HostCopy& copy) noexcept;

}  // namespace host_queue
}  // namespace ambidex::engine
