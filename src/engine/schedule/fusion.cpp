#include "engine/schedule/fusion.hpp"

#include <algorithm>

namespace ambidex::engine {
namespace {

template <class T>
std::uint16_t append(std::vector<T>& list, T entry) {
  list.push_back(std::move(entry));
  return static_cast<std::uint16_t>(list.size() - 1);
}

/// One number on the host travels as a kernel argument, which saves a transfer.
bool is_host_number(const Node& node) {
  return node.is_data() && node.size == 1 && node.buffer->is_on(Device::cpu);
}

backend::Instruction translate_stream(Node& node, Fusion& fusion) {
  backend::Launch& launch = fusion.launch;
  const Strides strides = broadcast_strides(node.shape(), node.layout.strides, launch.shape.size());
  fusion.inputs.push_back(node.is_data() ? &node : nullptr);
  if (node.is_data()) fusion.work.bytes += static_cast<double>(std::min(node.bytes(), node.buffer->bytes()));
  const std::uint16_t slot =
      append(launch.inputs, {nullptr, node.is_data() ? 0 : node.layout.offset, node.dtype, strides});
  return {node.is_data() ? Op::load : Op::position, node.dtype, node.dtype, slot};
}

backend::Instruction translate_leaf(Node& node, Fusion& fusion) {
  if (node.kind() == Kind::constant || is_host_number(node)) {
    ElementBits bits = node.value;
    if (node.is_data()) std::memcpy(bits.bytes, node.address(Device::cpu), itemsize(node.dtype));
    return {Op::constant, node.dtype, node.dtype, append(fusion.launch.constants, bits)};
  }
  return translate_stream(node, fusion);
}

backend::Instruction translate_map(const Node& node, std::span<const Array> operands, Fusion& fusion) {
  backend::Instruction instruction = {node.op, node.dtype, operands.back().dtype()};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    instruction.operands[i] = static_cast<std::uint16_t>(node_of(operands[i]).slot);
  }
  if (reads_table(node.op)) {
    fusion.tables.push_back(&node_of(node.inputs[1]));
    instruction.slot = append(fusion.launch.tables, {nullptr, node.inputs[1].size()});
  }
  return instruction;
}

bool moves_along_every_axis(const Shape& shape, const Strides& strides) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && strides[axis] == 0) return false;
  }
  return true;
}

bool walk_alike(const Shape& shape, const Strides& a, const Strides& b) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && a[axis] != b[axis]) return false;
  }
  return true;
}

}  // namespace

Fusion fuse(const Graph& graph, std::span<const Array> values, const Shape& shape) {
  Fusion fusion;
  fusion.launch.shape = shape;
  fusion.launch.program.code.reserve(graph.nodes().size());
  fusion.work.dtype = DType::float32;
  double cost = 0;
  for (Node* node : graph.nodes()) {
    const backend::Instruction instruction =
        node->is_variable()         ? translate_stream(node_of(node->inputs[0]), fusion)
        : node->kind() == Kind::map ? translate_map(*node, graph.inputs_of(*node), fusion)
                                    : translate_leaf(*node, fusion);
    fusion.launch.program.code.push_back(instruction);
    cost += (op_info(instruction.op).cost + 1) * (is_complex(instruction.operand_dtype) ? 8 : 1);
    if (real_type(node->dtype) == DType::float64) fusion.work.dtype = DType::float64;
  }
  for (const Array& value : values) {
    fusion.launch.program.results.push_back({static_cast<std::uint16_t>(node_of(value).slot), Op::add});
  }
  fusion.work.operations = cost * static_cast<double>(element_count(shape));
  return fusion;
}

Strides result_strides(const Fusion& fusion) {
  const Shape& shape = fusion.launch.shape;
  Strides row_major = row_major_strides(shape);
  std::optional<Strides> chosen;
  for (const backend::Stream& input : fusion.launch.inputs) {
    if (!moves_along_every_axis(shape, input.strides)) continue;
    const Strides packed = strides_in_order(shape, axes_by_stride(input.strides));
    if (walk_alike(shape, packed, row_major)) return row_major;
    if (!chosen) chosen = packed;
  }
  return chosen.value_or(row_major);
}

Node* find_spare_input(const Graph& graph, const Fusion& fusion, const Strides& strides) {
  const std::vector<Node*>& nodes = graph.nodes();
  const Node& root = *nodes.back();
  // A node stays reachable if anything outside holds it, or holds a node that is computed from it.
  std::vector<bool> reachable(nodes.size());
  for (std::size_t i = nodes.size() - 1; i-- > 0;) {
    if (!reachable[i] && !graph.is_held_outside(*nodes[i])) continue;
    reachable[i] = true;
    for (const Array& input : graph.inputs_of(*nodes[i])) reachable[node_of(input).slot] = true;
  }
  for (Node* input : fusion.inputs) {
    if (input == nullptr || input == &root || reachable[input->slot]) continue;
    const bool same_layout = input->dtype == root.dtype && input->shape() == root.shape() &&
                             input->buffer->bytes() == root.bytes() &&
                             walk_alike(root.shape(), input->layout.strides, strides);
    if (same_layout && input->buffer.use_count() == 1 && !input->buffer->is_exposed()) {
      std::atomic_thread_fence(std::memory_order_acquire);  // Pairs with the last other owner's release.
      return input;
    }
  }
  return nullptr;
}

}  // namespace ambidex::engine
