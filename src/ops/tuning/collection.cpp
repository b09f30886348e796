#include "ambidex/collection.hpp"

#include <vector>

#include "cpu/runtime/memory.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/limits.hpp"

namespace ambidex {
namespace {

// Storing this much takes about as long as a quick collection in R, and a thorough one.
constexpr std::size_t bytes_for_quick_collection = std::size_t{8} << 20;
constexpr std::size_t bytes_for_thorough_collection = std::size_t{512} << 20;

std::size_t total_bytes(const std::vector<Array>& arrays) {
  std::size_t bytes = 0;
  for (const Array& array : arrays) bytes += engine::node_of(array).bytes();
  return bytes;
}

}  // namespace

std::size_t memory_in_use() {
  const engine::Lock lock;
  const backend::GpuBackend* gpu = engine::runtime().gpu().running();
  return cpu::memory_use().in_use + (gpu != nullptr ? gpu->state().bytes_in_use : 0);
}

void collect_before_storing(std::span<const Array> operands,
                            const std::function<void(bool thorough)>& collect) {
  if (total_bytes(engine::held_in_long_expression(operands)) < bytes_for_quick_collection) return;
  collect(false);
  if (total_bytes(engine::held_in_long_expression(operands)) >= bytes_for_thorough_collection) collect(true);
  engine::evaluate(engine::held_in_long_expression(operands));
}

}  // namespace ambidex
