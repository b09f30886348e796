// How much memory the arrays hold.
#include "cpu/runtime/memory.hpp"

#include "ambidex/profiling.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/runtime.hpp"

namespace ambidex {

std::size_t memory_in_use() {
  const engine::Lock lock;
  const backend::GpuBackend* gpu = engine::runtime().gpu().running();
  return cpu::memory_use().in_use + (gpu != nullptr ? gpu->state().bytes_in_use : 0);
}

}  // namespace ambidex
