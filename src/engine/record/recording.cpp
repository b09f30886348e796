#include "engine/record/recording.hpp"

#include <algorithm>

#include "engine/graph/lock.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/limits.hpp"
#include "engine/runtime/tape.hpp"
#include "engine/schedule/fusion.hpp"

namespace ambidex::engine {

Array new_node(Kind kind, DType dtype, const Shape& shape, Device pin) {
  Array array = Access::adopt(new Node(kind, dtype, shape));
  node_of(array).pin = pin;
  return array;
}

void link_node(Node& node, std::span<Array> inputs) {
  if (current_tape() != 0) std::ranges::for_each(inputs, refuse_if_captured);
  node.sequence = ++runtime().recorded_nodes;
  set_inputs(node, inputs);
}

Array record(Array array, std::span<Array> inputs) {
  Node& node = node_of(array);
  node.varies = std::ranges::any_of(inputs, [](const Array& x) { return node_of(x).varies; });
  if (node.varies && node.kind() != Kind::map) refuse_loop_variable();
  bool is_urgent = !settings().enabled(Feature::fusion);
  for (Array& input : inputs) {
    if (!is_exposed(input)) continue;
    if (node.varies) input = packed_copy(input);
    is_urgent = true;
  }
  const Lock lock;
  link_node(node, inputs);
  if (node.varies) return array;
  limit_expression(node);
  if (is_urgent) {
    stored(array);
  } else {
    watch_inputs(runtime(), node);
  }
  return array;
}

void give_storage(Node& node, const Strides& strides) {
  node.layout.strides = strides;
  node.has_storage = true;
}

void give_storage(const Array& map) {
  if (node_of(map).has_storage) return;
  const Shape& shape = map.shape();
  std::vector<Strides> inputs;
  if (shape.size() > 1) {
    const Graph graph({&map, 1}, Graph::Reach::fused);
    for (const Node* node : graph.nodes()) {
      if (is_pending_shift(*node)) node = &node_of(node->input(0));
      const Kind kind = node->kind();
      if (node->has_storage || kind == Kind::data || kind == Kind::view || kind == Kind::position)
        inputs.push_back(broadcast_strides(node->shape(), node->layout.strides, shape.size()));
    }
  }
  give_storage(node_of(map), strides_following(shape, inputs));
}

}  // namespace ambidex::engine
