#include "engine/graph/graph.hpp"

namespace ambidex::engine {

void Graph::clear() {
  constexpr std::size_t usual_size = 32;
  static std::uint64_t visits = 0;
  visit_ = ++visits;
  nodes_.clear();
  uses_.clear();
  path_.clear();
  nodes_.reserve(usual_size);
  uses_.reserve(usual_size);
  path_.reserve(usual_size);
}

void Graph::add(Node& root) {
  const auto enter = [&](Node& node) {
    if (std::exchange(node.visit, visit_) != visit_) path_.push_back({&node, 0, input_count(node)});
  };
  for (enter(root); !path_.empty();) {
    Step& step = path_.back();
    Node& node = *step.node;
    if (step.next_input < step.input_count) {
      enter(node_of(node.input(step.next_input++)));
      continue;
    }
    for (std::size_t i = 0; i < step.input_count; ++i) ++uses_[node_of(node.input(i)).slot];
    node.slot = static_cast<std::uint32_t>(nodes_.size());
    nodes_.push_back(&node);
    uses_.push_back(0);
    path_.pop_back();
  }
}

std::size_t Graph::input_count(const Node& node) const {
  if (reach_ == Reach::pending) return node.input_count;
  if (ends_expression(node)) return 0;
  if (reach_ == Reach::expression) return node.input_count;
  return node.kind() == Kind::map ? static_cast<std::size_t>(op_info(node.op).arity) : 0;
}

}  // namespace ambidex::engine
