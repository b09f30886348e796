#include "engine/record/loop.hpp"

#include <algorithm>

#include "base/notify.hpp"
#include "base/text.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/recording.hpp"
#include "engine/runtime/run_plan.hpp"

namespace ambidex::engine {
namespace {

constexpr std::size_t longest_loop_program = 10'000;

void require_own_variables(const Loop& loop) {
  const Graph graph(loop.values, Graph::Reach::fused);
  for (const Node* node : graph.nodes()) {
    const auto is_it = [&](const Array& variable) { return &node_of(variable) == node; };
    if (node->kind() == Kind::variable && std::none_of(loop.variables.begin(), loop.variables.end(), is_it))
      refuse_loop_variable();
  }
  if (graph.nodes().size() <= longest_loop_program) return;
  throw ValueError(text("iterate: the step has {} operations, above the limit of {}. Do less in each step",
                        graph.nodes().size(), longest_loop_program));
}

void launch_rounds(const Loop& loop) {
  const Lock lock;
  require_own_variables(loop);
  // One more round finds that every element has stopped.
  const std::int64_t rounds = std::min(loop.most_rounds, std::numeric_limits<std::int64_t>::max() - 1) + 1;
  run_request(runtime(), {loop.values, loop.targets, current_device(), rounds});
}

}  // namespace

Array loop_variable(const Shape& shape, Array storage) {
  Array array = new_node(Kind::variable, storage.dtype(), shape, Device::automatic);
  node_of(array).varies = true;
  const Lock lock;
  link_node(node_of(array), {&storage, 1});
  return array;
}

void run_loop(const Loop& loop) {
  const Array& active = loop.targets.front();
  for (bool goes_on = active.size() > 0; goes_on;) {
    poll_interrupt();
    launch_rounds(loop);
    goes_on = reduce(Op::maximum, active, axis_bit(active.shape().size()) - 1, {}).item<bool>();
  }
}

}  // namespace ambidex::engine
