#include "engine/graph/graph.hpp"

namespace ambidex::engine {

Graph::Graph(std::span<const Array> roots, Reach reach) : reach_(reach) {
  static std::uint64_t visits = 0;
  const std::uint64_t visit = ++visits;
  struct Step {
    Node* node;
    std::size_t next_input;
  };
  constexpr std::size_t usual_size = 32;
  std::vector<Step> path;
  path.reserve(usual_size);
  nodes_.reserve(usual_size);
  const auto enter = [&](const Array& array) {
    Node& node = node_of(array);
    if (std::exchange(node.visit, visit) != visit) path.push_back({&node, 0});
  };
  for (const Array& root : roots) {
    for (enter(root); !path.empty();) {
      Node* node = path.back().node;
      const std::span<const Array> inputs = inputs_of(*node);
      if (path.back().next_input < inputs.size()) {
        enter(inputs[path.back().next_input++]);
      } else {
        node->slot = static_cast<std::uint32_t>(nodes_.size());
        nodes_.push_back(node);
        path.pop_back();
      }
    }
  }
  uses_.resize(nodes_.size());
  for (const Node* node : nodes_) {
    for (const Array& input : inputs_of(*node)) ++uses_[node_of(input).slot];
  }
}

std::span<const Array> Graph::inputs_of(const Node& node) const {
  if (reach_ == Reach::pending) return {node.inputs.data(), node.input_count()};
  return {node.inputs.data(),
          node.kind() == Kind::map ? static_cast<std::size_t>(op_info(node.op).arity) : 0};
}

}  // namespace ambidex::engine
