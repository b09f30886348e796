// Views of arrays, whether those are data or pending.
#include <algorithm>
#include <bit>
#include <vector>

#include "engine/graph/graph.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/immediate.hpp"
#include "engine/record/limits.hpp"
#include "engine/record/recording.hpp"
#include "engine/record/shifts.hpp"

namespace ambidex::engine {
namespace {

Layout layout_of(const Node& node) {
  if (node.kind() != Kind::constant) return node.layout;
  return {node.shape(), Shape::filled(node.shape().size(), 0)};
}

/// The same memory, or the same numbers, under another layout. The node is anything but a map without
/// storage.
Array with_layout(Node& node, Layout layout) {
  if (element_count(layout.shape) == 0) return blank_array(layout.shape, node.dtype);
  if (node.is_data()) return data_array(node.dtype, std::move(layout), node.buffer);
  Node& source = node.kind() == Kind::view ? node_of(node.input(0)) : node;
  if (source.is_data()) return data_array(node.dtype, std::move(layout), source.buffer);
  Array result =
      new_node(source.has_inputs() ? Kind::view : source.kind(), node.dtype, layout.shape, source.pin);
  Node& view = node_of(result);
  view.layout = std::move(layout);
  view.value = source.value;
  if (!source.has_inputs()) return result;
  Array input = share(source);
  view.sequence = source.sequence;  // It is ready as soon as its input is.
  set_inputs(view, {&input, 1});
  add_up_bounds(view);
  return result;
}

/// The view of one leaf of an expression of shape `shape`, with extent 1 wherever it only repeats itself.
std::optional<Array> view_of_operand(Node& leaf, const Shape& shape, Relayout change) {
  const Layout own = layout_of(leaf);
  std::optional<Layout> layout =
      change({shape, broadcast_strides(own.shape, own.strides, shape.size()), own.offset});
  if (!layout) return std::nullopt;
  for (std::size_t axis = 0; axis < layout->shape.size(); ++axis) {
    if (layout->strides[axis] == 0) layout->shape[axis] = 1;
  }
  return with_layout(leaf, std::move(*layout));
}

/// The same element-wise work on views of its leaves.
std::optional<Array> view_of_expression(const Array& x, const Shape& new_shape, Relayout change) {
  const Graph graph({&x, 1}, Graph::Reach::fused);
  const std::vector<Node*>& nodes = graph.nodes();
  if (!expands(node_of(x)) &&
      std::ranges::any_of(nodes, [](const Node* node) { return is_pending_shift(*node); }))
    return std::nullopt;
  for (Node* node : nodes) {
    if (is_pending_shift(*node)) give_storage(*node, row_major_strides(node->shape()));
  }
  std::vector<Array> copies;
  for (Node* node : nodes) {
    if (graph.input_count(*node) == 0) {
      std::optional<Array> leaf = view_of_operand(*node, x.shape(), change);
      if (!leaf) return std::nullopt;
      copies.push_back(std::move(*leaf));
      continue;
    }
    std::array<Array, most_inputs> inputs;
    Shape shape = node == &node_of(x) ? new_shape : Shape();
    for (std::size_t i = 0; i < node->input_count; ++i) {
      const bool is_table = i >= graph.input_count(*node);
      inputs[i] = is_table ? node->input(i) : copies[node_of(node->input(i)).slot];
      if (!is_table) shape = broadcast("view", shape, inputs[i].shape());
    }
    Node& copy = node_of(copies.emplace_back(new_node(Kind::map, node->dtype, shape, node->pin)));
    copy.op = node->op;
    copy.sequence = node->sequence;  // It reads the same versions, so it comes before the same writes.
    copy.bounds = node->bounds;
    set_inputs(copy, {inputs.data(), node->input_count});
  }
  return copies.back();
}

std::optional<Array> view_under(Node& node, Relayout change) {
  std::optional<Layout> layout = change(layout_of(node));
  return layout ? std::optional(with_layout(node, std::move(*layout))) : std::nullopt;
}

}  // namespace

std::optional<Array> unrolled_sum(const Array& x, AxisMask axes, const Shape& shape) {
  constexpr std::int64_t most_terms = 8;
  constexpr std::int64_t most_weight = 160;
  constexpr double least_bytes = 16 << 20;
  constexpr double least_growth = 4;
  const Node& node = node_of(x);
  const std::int64_t terms = x.size() / element_count(shape);
  if (terms > most_terms || static_cast<double>(node.bytes()) < least_bytes ||
      !is_real_floating(node.dtype) || !std::has_single_bit(axes))
    return std::nullopt;
  const Lock lock;
  if (node.kind() != Kind::map || node.has_storage || node.bounds.weight * terms > most_weight ||
      static_cast<double>(node.bytes()) < least_growth * node.bounds.held_bytes)
    return std::nullopt;
  // Terms of one sign overflow only if their total does, so they need none of a reduction's care.
  if (node.op != Op::abs && (node.op != Op::multiply || &node_of(node.input(0)) != &node_of(node.input(1))))
    return std::nullopt;
  refuse_if_captured(x);
  const auto axis = static_cast<std::size_t>(std::countr_zero(axes));
  std::optional<Array> total;
  for (std::int64_t i = 0; i < terms; ++i) {
    std::optional<Array> term = view_of_expression(x, shape, [&](const Layout& old) -> std::optional<Layout> {
      const std::optional<Strides> strides =
          reshaped_strides(reduced_shape(old.shape, axes, true), old.strides, shape);
      if (!strides) return std::nullopt;
      return Layout{shape, *strides, old.offset + i * old.strides[axis]};
    });
    if (!term) return std::nullopt;
    if (total) {
      std::array operands = {std::move(*total), std::move(*term)};
      term = map(Op::add, node.dtype, shape, operands);
    }
    total = std::move(term);
  }
  return total;
}

std::optional<Array> view(const Array& x, Relayout change) {
  Node& node = node_of(x);
  if (node.is_data()) return view_under(node, change);
  refuse_if_captured(x);
  if (node.varies) refuse_loop_variable();
  const Lock lock;
  if (node.kind() == Kind::map && !node.has_storage) {
    const std::optional<Layout> outcome = change({node.shape(), Shape::filled(node.shape().size(), 0)});
    const std::int64_t size = outcome ? element_count(outcome->shape) : 0;
    if (outcome && size == 0) return blank_array(outcome->shape, node.dtype);
    if (std::optional<Array> result = is_pending_shift(node) ? slice_of_shift(node, change) : std::nullopt)
      return result;
    // Slices of pending work would each repeat it, and so would any view of work that is used again. A
    // broadcast would repeat its last operation. Those are stored, unless they are too large for that.
    const bool is_costly = op_info(node.op).cost > op_info(Op::divide).cost;
    const bool repeats_work = node.was_fused || size < node.size || (size > node.size && is_costly);
    if (outcome && (!repeats_work || expands(node))) {
      if (std::optional<Array> result = view_of_expression(x, outcome->shape, change)) return result;
    }
    give_storage(x);
  }
  limit_chain(x);
  std::optional<Array> result = view_under(node, change);
  // Tiny work never enters the graph, so a tiny view must be data.
  if (result && node_of(*result).kind() == Kind::view && stays_on_host(*result)) {
    result.reset();
    return view_under(node_of(stored(x)), change);
  }
  return result;
}

}  // namespace ambidex::engine
