#include "engine/record/build.hpp"

#include <algorithm>
#include <vector>

#include "engine/graph/graph.hpp"
#include "engine/graph/lock.hpp"
#include "engine/graph/scaled_products.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/immediate.hpp"
#include "engine/record/limits.hpp"
#include "engine/record/loop.hpp"

namespace ambidex::engine {
namespace {

Array new_node(Kind kind, DType dtype, const Shape& shape, Device pin) {
  Array array = Access::adopt(new Node(kind, dtype, shape));
  node_of(array).pin = pin;
  return array;
}

bool can_run_immediately(std::int64_t size, Device pin, std::span<const Array> operands) {
  return size <= immediate_size && pin != Device::gpu &&
         std::all_of(operands.begin(), operands.end(), [](const Array& x) { return is_at_hand(node_of(x)); });
}

bool varies(const Array& x) { return node_of(x).varies; }

Array record_in_loop(Array array, std::span<Array> inputs) {
  Node& node = node_of(array);
  if (node.kind() != Kind::map) refuse_loop_variable();
  node.varies = true;
  for (std::size_t i = 0; i < inputs.size(); ++i)
    node.inputs[i] = is_exposed(inputs[i]) ? packed_copy(inputs[i]) : std::move(inputs[i]);
  return array;
}

/// Leaves the new node pending, unless it reads memory that may change before it would run.
Array record(Array array, std::span<Array> inputs) {
  Node& node = node_of(array);
  if (std::any_of(inputs.begin(), inputs.end(), varies)) return record_in_loop(std::move(array), inputs);
  const bool urgent =
      !settings().enabled(Feature::fusion) || std::any_of(inputs.begin(), inputs.end(), is_exposed);
  std::move(inputs.begin(), inputs.end(), node.inputs.begin());
  const Lock lock;
  enforce_limits(node);
  if (urgent) {
    evaluate({&array, 1});
  } else if (node.kind() != Kind::map) {
    watch(node);
  }
  return array;
}

Layout layout_of(const Node& node) {
  if (node.kind() != Kind::constant) return node.layout;
  return {node.shape(), Shape::filled(node.shape().size(), 0)};
}

/// A leaf's elements under another layout.
Array with_layout(const Node& leaf, Layout layout) {
  if (element_count(layout.shape) == 0) return blank_array(layout.shape, leaf.dtype);
  if (leaf.is_data()) return data_array(leaf.dtype, std::move(layout), leaf.buffer);
  Array result = new_node(leaf.kind(), leaf.dtype, layout.shape, leaf.pin);
  node_of(result).value = leaf.value;
  node_of(result).layout = std::move(layout);
  return result;
}

/// The view of one leaf of a pending graph of shape `shape`, with extent 1 wherever it only repeats itself.
std::optional<Array> view_of_operand(const Node& leaf, const Shape& shape, Relayout change) {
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
std::optional<Array> view_of_pending(const Array& x, const Shape& new_shape, Relayout change) {
  const Graph graph({&x, 1}, Graph::Reach::fused);
  std::vector<Array> copies;
  for (const Node* node : graph.nodes()) {
    if (node->kind() > Kind::map) return std::nullopt;
    if (node->kind() != Kind::map) {
      std::optional<Array> leaf = view_of_operand(*node, x.shape(), change);
      if (!leaf) return std::nullopt;
      copies.push_back(std::move(*leaf));
      continue;
    }
    std::array<Array, 3> inputs = node->inputs;
    Shape shape = node == &node_of(x) ? new_shape : Shape();
    for (std::size_t i = 0; i < graph.inputs_of(*node).size(); ++i) {
      inputs[i] = copies[node_of(inputs[i]).slot];
      shape = broadcast("view", shape, inputs[i].shape());
    }
    Node& copy = node_of(copies.emplace_back(new_node(Kind::map, node->dtype, shape, node->pin)));
    copy.op = node->op;
    copy.inputs = std::move(inputs);
    copy.weight = node->weight;
    copy.held_bytes = node->held_bytes;
  }
  return copies.back();
}

std::optional<Array> view_of_leaf(const Node& leaf, Relayout change) {
  std::optional<Layout> layout = change(layout_of(leaf));
  return layout ? std::optional(with_layout(leaf, std::move(*layout))) : std::nullopt;
}

}  // namespace

Array constant(const Shape& shape, DType dtype, const ElementBits& value) {
  if (element_count(shape) == 0) return blank_array(shape, dtype);
  Array array = new_node(Kind::constant, dtype, shape, current_device());
  node_of(array).value = value;
  return array;
}

Array positions(Layout layout) {
  if (element_count(layout.shape) == 0) return blank_array(layout.shape, DType::int64);
  Array array = new_node(Kind::position, DType::int64, layout.shape, current_device());
  node_of(array).layout = std::move(layout);
  return array;
}

Array map(Op op, DType dtype, const Shape& shape, std::span<Array> operands) {
  const std::int64_t size = element_count(shape);
  if (size == 0) return blank_array(shape, dtype);
  const Device pin = current_device();
  if (can_run_immediately(size, pin, operands)) return map_immediately(op, dtype, shape, operands);
  Array array = new_node(Kind::map, dtype, shape, pin);
  node_of(array).op = op;
  return record(std::move(array), operands);
}

Array look_up(Op op, Array keys, const Array& table) {
  const Shape shape = keys.shape();
  std::array<Array, 2> operands = {std::move(keys), packed(table)};
  return map(op, op == Op::gather ? table.dtype() : DType::int64, shape, operands);
}

Array reduce(Op op, Array x, AxisMask axes, const Shape& shape) {
  if (varies(x)) refuse_loop_variable();
  if (x.size() == 0) return blank_array(shape, x.dtype());
  if (element_count(shape) == x.size()) {
    // Only axes of extent 1 go, which strides can always describe.
    const auto change = [&](const Layout& old) {
      return Layout{shape, reshaped_strides(old.shape, old.strides, shape).value_or(shape), old.offset};
    };
    return view(x, change).value_or(x);
  }
  const Device pin = current_device();
  const bool immediate = can_run_immediately(x.size(), pin, {&x, 1});
  if (immediate) {
    if (std::optional<Array> result = reduce_immediately(op, x, axes, shape)) return std::move(*result);
  }
  Array array = new_node(Kind::reduce, x.dtype(), shape, immediate ? Device::cpu : pin);
  node_of(array).op = op;
  node_of(array).reduced = axes;
  array = record(std::move(array), {&x, 1});
  if (immediate) evaluate({&array, 1});
  return array;
}

Array product(Array a, Array b, const Shape& shape) {
  const Device pin = current_device();
  ProductFactors factors;
  if (!node_of(a).is_data() || !node_of(b).is_data()) {
    const Lock lock;
    factors.alpha = strip_factor(a) * strip_factor(b);
  }
  std::array<Array, 2> operands = {std::move(a), std::move(b)};
  const bool immediate = can_run_immediately(
      std::max({element_count(shape), operands[0].size(), operands[1].size()}), pin, operands);
  Array array = new_node(Kind::product, operands[0].dtype(), shape, immediate ? Device::cpu : pin);
  node_of(array).value = ElementBits::of(factors);
  array = record(std::move(array), operands);
  if (immediate) evaluate({&array, 1});
  return array;
}

std::optional<Array> view(const Array& x, Relayout change) {
  const Node& node = node_of(x);
  if (node.is_data()) return view_of_leaf(node, change);
  if (node.varies) refuse_loop_variable();
  const Lock lock;
  if (node.kind() == Kind::map) {
    const std::optional<Layout> outcome = change({node.shape(), Shape::filled(node.shape().size(), 0)});
    const std::int64_t size = outcome ? element_count(outcome->shape) : 0;
    if (outcome && size == 0) return blank_array(outcome->shape, node.dtype);
    // Slices of pending work would each repeat it, so it is stored, unless it is too large for that.
    if (outcome && (size >= node.size || expands(node))) {
      if (std::optional<Array> result = view_of_pending(x, outcome->shape, change)) return result;
    }
  }
  if (node.has_inputs()) evaluate({&x, 1});
  return view_of_leaf(node, change);
}

}  // namespace ambidex::engine
