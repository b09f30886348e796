#include "ambidex/collection.hpp"

#include <vector>

#include "cpu/runtime/memory.hpp"
#include "engine/graph/graph.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/limits.hpp"

namespace ambidex {
namespace {

// In the units of engine/record/limits.cpp, and far enough below its limit for any one call of a front end.
constexpr std::int32_t nearly_long_weight = 120;
constexpr std::int32_t weight_of_array = 4;
// Storing this much takes about as long as a quick collection in R, and a thorough one.
constexpr std::size_t bytes_for_quick_collection = std::size_t{8} << 20;
constexpr std::size_t bytes_for_thorough_collection = std::size_t{512} << 20;

/// What the program holds within the expression of `operands`, if that is nearly too long.
std::vector<Array> held_in_long_expression(std::span<const Array> operands) {
  const engine::Lock lock;
  std::int32_t bound = 0;
  for (const Array& operand : operands) bound += engine::bounds_of(engine::node_of(operand)).weight;
  if (bound <= nearly_long_weight) return {};

  // The bound counts a shared node once for each path to it.
  const engine::Graph graph(operands, engine::Graph::Reach::expression);
  std::int32_t weight = 0;
  std::vector<Array> held;
  for (engine::Node* node : graph.nodes()) {
    weight += node->is_data() || engine::ends_expression(*node) ? weight_of_array : 1;
    if (node->has_inputs() && graph.is_held_outside(*node) && !engine::expands(*node))
      held.push_back(engine::share(*node));
  }
  return weight > nearly_long_weight ? held : std::vector<Array>();
}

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
  if (total_bytes(held_in_long_expression(operands)) < bytes_for_quick_collection) return;
  collect(false);
  if (total_bytes(held_in_long_expression(operands)) >= bytes_for_thorough_collection) collect(true);
  engine::evaluate(held_in_long_expression(operands));
}

}  // namespace ambidex
