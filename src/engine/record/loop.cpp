#include "engine/record/loop.hpp"

#include <algorithm>

#include "base/notify.hpp"
#include "base/text.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"

namespace ambidex::engine {
namespace {

// A launch takes about this many additions, so that an interrupt is seen and no display watchdog fires.
constexpr double operations_per_launch = 1e12;
constexpr double most_rounds_per_launch = 1 << 14;
constexpr std::size_t longest_loop_program = 10'000;

void require_own_variables(const Graph& graph, const Loop& loop) {
  for (const Node* node : graph.nodes()) {
    const auto is_it = [&](const Array& variable) { return &node_of(variable) == node; };
    if (node->is_variable() && std::none_of(loop.variables.begin(), loop.variables.end(), is_it))
      refuse_loop_variable();
  }
  if (graph.nodes().size() <= longest_loop_program) return;
  throw ValueError(text("iterate: the step has {} operations, above the limit of {}. Do less in each step",
                        graph.nodes().size(), longest_loop_program));
}

void launch_rounds(const Loop& loop) {
  const Lock lock;
  evaluate_prerequisites(loop.values);
  const Graph graph(loop.values, Graph::Reach::fused);
  require_own_variables(graph, loop);
  const Shape& shape = loop.targets.front().shape();
  Fusion fusion = fuse(graph, loop.values, shape);
  const double rounds = std::min({std::max(operations_per_launch / fusion.work.operations, 1.0),
                                  most_rounds_per_launch, static_cast<double>(loop.most_rounds) + 1});
  fusion.launch.rounds = static_cast<std::int64_t>(rounds);
  fusion.work.operations *= rounds;
  run_fusion(fusion, {"iterate", {}, {}, loop.targets},
             std::vector(loop.targets.size(), row_major_strides(shape)));
}

}  // namespace

Array loop_variable(const Shape& shape, const Array& storage) {
  Array array = Access::adopt(new Node(Kind::map, storage.dtype(), shape));
  node_of(array).varies = true;
  node_of(array).inputs[0] = storage;
  return array;
}

void refuse_loop_variable() {
  throw ValueError(
      "iterate: an array that depends on the state has a value only within the loop. The step may do "
      "element-wise work on it and index tables with it, but not read, slice, reduce or keep it. Use `where` "
      "in place of `if`");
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
