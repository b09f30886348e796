// A flat list of the nodes below some roots, for passes that must not recurse.
#pragma once

#include <span>
#include <vector>

#include "engine/graph/node.hpp"

namespace ambidex::engine {

/// Needs the evaluation lock. Making a Graph invalidates the slots of any earlier one.
class Graph {
 public:
  enum class Reach {
    pending,  ///< Down to the leaves.
    fused,    ///< Through element-wise operands only. Tables are left out.
  };

  Graph(std::span<const Array> roots, Reach reach);

  /// Each node once, after its inputs. A node's place here is its `slot`.
  const std::vector<Node*>& nodes() const { return nodes_; }

  /// The inputs of `node` that belong to the graph.
  std::span<const Array> inputs_of(const Node& node) const;

  /// Whether anything beside this graph's own nodes refers to `node`, which is always so for a root.
  bool is_held_outside(const Node& node) const {
    return node.references.load(std::memory_order_acquire) > uses_[node.slot];
  }

 private:
  Reach reach_;
  std::vector<Node*> nodes_;
  std::vector<std::int32_t> uses_;
};

}  // namespace ambidex::engine
