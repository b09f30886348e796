#include "engine/record/limits.hpp"

#include <algorithm>
#include <vector>

#include "engine/graph/graph.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/evaluate.hpp"

namespace ambidex::engine {
namespace {

constexpr std::int32_t array_weight = 4;
// A value that is too large to store gets this much room before it is stored all the same.
constexpr std::int32_t expanding_weight_limit = 1000;
constexpr double large_bytes = 256 << 20;
// Memory that pending work may keep alive after the program has dropped it, beyond two of its own inputs.
constexpr double orphan_allowance = 64 << 20;
constexpr std::size_t most_watched = 16;

std::array<Node*, most_watched> watched_nodes = {};

std::int32_t own_weight(const Node& node) { return node.is_data() ? array_weight : 1; }

struct Census {
  std::int32_t weight = 0;
  double held_bytes = 0;
  double orphan_bytes = 0;  ///< In buffers that evaluation would free.
};

Census take_census(const Graph& graph) {
  Census census;
  std::vector<const Node*> leaves;
  for (const Node* node : graph.nodes()) {
    census.weight += own_weight(*node);
    if (node->is_data()) leaves.push_back(node);
  }
  std::sort(leaves.begin(), leaves.end(), [](const Node* a, const Node* b) { return a->buffer < b->buffer; });
  for (auto first = leaves.begin(); first != leaves.end();) {
    const std::shared_ptr<Buffer>& buffer = (*first)->buffer;
    const auto last =
        std::find_if(first, leaves.end(), [&](const Node* leaf) { return leaf->buffer != buffer; });
    const bool needed = buffer.use_count() > last - first || std::any_of(first, last, [&](const Node* leaf) {
                          return graph.is_held_outside(*leaf);
                        });
    census.held_bytes += static_cast<double>(buffer->bytes());
    if (!needed) census.orphan_bytes += static_cast<double>(buffer->bytes());
    first = last;
  }
  return census;
}

/// A loop's other variables are stored too, or the next cut would compute their whole history again.
void evaluate_with_named_values(const Graph& graph) {
  std::vector<Array> roots;
  for (Node* node : graph.nodes()) {
    if (node->has_inputs() && graph.is_held_outside(*node) && !expands(*node)) roots.push_back(share(*node));
  }
  evaluate(roots);
}

void add_up_bounds(Node& node, std::span<const Array> inputs) {
  node.weight = 1;
  node.held_bytes = 0;
  for (const Array& input : inputs) {
    node.weight += weight_of(node_of(input));
    node.held_bytes += held_bytes_of(node_of(input));
  }
}

/// References to the watched nodes that are alive and still pending. The others leave the list.
std::vector<Array> pending_watched_nodes() {
  std::vector<Array> pending;
  pending.reserve(most_watched);
  const ListLock lock;
  for (Node*& node : watched_nodes) {
    if (node == nullptr) continue;
    std::int32_t count = node->is_data() ? 0 : node->references.load(std::memory_order_relaxed);
    while (count > 0 && !node->references.compare_exchange_weak(count, count + 1)) continue;
    if (count > 0) {
      pending.push_back(Access::adopt(node));
    } else {
      node = nullptr;
    }
  }
  return pending;
}

}  // namespace

std::int32_t weight_of(const Node& node) { return node.has_inputs() ? node.weight : own_weight(node); }

double held_bytes_of(const Node& node) {
  return node.is_data() ? static_cast<double>(node.buffer->bytes()) : node.held_bytes;
}

bool expands(const Node& node) {
  const auto bytes = static_cast<double>(node.bytes());
  return bytes > large_bytes && bytes > 16 * held_bytes_of(node);
}

void enforce_limits(Node& node) {
  const std::span<const Array> inputs(node.inputs.data(), node.input_count());
  add_up_bounds(node, inputs);
  double largest_input = 0;
  for (const Array& input : inputs)
    largest_input = std::max(largest_input, static_cast<double>(node_of(input).bytes()));
  const double allowance = orphan_allowance + 2 * largest_input;
  if (node.weight <= weight_limit && node.held_bytes <= allowance) return;

  // The sums count a shared node once for each path to it, so look again before acting.
  const Graph graph(inputs, Graph::Reach::pending);
  const Census census = take_census(graph);
  node.weight = census.weight + 1;
  node.held_bytes = census.held_bytes;
  const bool expanding =
      std::any_of(inputs.begin(), inputs.end(), [](const Array& x) { return expands(node_of(x)); });
  if (node.weight <= (expanding ? expanding_weight_limit : weight_limit) && census.orphan_bytes <= allowance)
    return;

  evaluate_with_named_values(graph);
  for (const Array& input : inputs) {
    if (node_of(input).has_inputs() && node.weight > expanding_weight_limit) evaluate({&input, 1});
  }
  add_up_bounds(node, inputs);
}

void watch(Node& node) {
  if (node.held_bytes <= 2 * static_cast<double>(node.bytes())) return;
  const std::vector<Array> earlier = pending_watched_nodes();
  if (earlier.size() == most_watched ||
      (!earlier.empty() &&
       take_census(Graph(earlier, Graph::Reach::pending)).orphan_bytes > orphan_allowance)) {
    evaluate(earlier);
  }
  const ListLock lock;
  *std::find_if(watched_nodes.begin(), watched_nodes.end(),
                [](const Node* entry) { return entry == nullptr || entry->is_data(); }) = &node;
  node.watched = true;
}

void stop_watching(Node& node) noexcept {
  const ListLock lock;
  std::replace(watched_nodes.begin(), watched_nodes.end(), &node, static_cast<Node*>(nullptr));
}

}  // namespace ambidex::engine
