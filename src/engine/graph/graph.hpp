// A flat list of the nodes below some roots, for passes that must not recurse.
#pragma once

#include <span>
#include <vector>

#include "engine/graph/node.hpp"

namespace ambidex::engine {

/// Needs the evaluation lock. Making or clearing a Graph invalidates the slots of any other.
class Graph {
 public:
  enum class Reach {
    pending,     ///< Down to the leaves.
    expression,  ///< Down to views, updates and the results that they are made from.
    fused,       ///< Through element-wise operands only. Tables are left out.
  };

  explicit Graph(Reach reach) : reach_(reach) { clear(); }
  Graph(std::span<const Array> roots, Reach reach) : Graph(reach) {
    for (const Array& root : roots) add(node_of(root));
  }

  /// Keeps the memory for the next use.
  void clear();
  /// Adds `root`, and what lies below it.
  void add(Node& root);

  /// Each node once, after its inputs. A node's place here is its `slot`.
  const std::vector<Node*>& nodes() const { return nodes_; }
  bool contains(const Node& node) const { return node.visit == visit_; }
  /// Tells this walk from every other.
  std::uint64_t visit() const { return visit_; }

  /// How many of the first inputs of `node` belong to the graph.
  std::size_t input_count(const Node& node) const;

  /// Whether anything beside this graph's own nodes refers to `node`, which is always so for a root.
  bool is_held_outside(const Node& node) const {
    return node.references.load(std::memory_order_acquire) > uses_[node.slot];
  }

  /// Whether a pending node that is not in this graph reads `node`.
  bool is_read_outside(const Node& node) const {
    return node.reader_count.load(std::memory_order_relaxed) > uses_[node.slot];
  }

 private:
  struct Step {
    Node* node;
    std::size_t next_input;
    std::size_t input_count;
  };

  Reach reach_;
  std::uint64_t visit_ = 0;
  std::vector<Node*> nodes_;
  std::vector<std::int32_t> uses_;
  std::vector<Step> path_;
};

/// Whether the node is an update, a view, or a pending map that has one of those.
inline bool ends_expression(const Node& node) {
  const Kind kind = node.kind();
  return kind == Kind::view || kind == Kind::update || (kind == Kind::map && node.has_storage);
}

}  // namespace ambidex::engine
