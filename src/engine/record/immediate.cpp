#include "engine/record/immediate.hpp"

#include <algorithm>
#include <bit>

#include "cpu/fused/simd/kernels.hpp"
#include "cpu/fused/tiles.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/execute.hpp"

namespace ambidex::engine {
namespace {

struct alignas(64) Block {
  std::byte bytes[immediate_size * sizeof(ElementBits)];
};

/// The node's elements, broadcast to `shape`, in row-major order: where they lie, or else in `block`.
const void* dense_elements(const Node& node, const Shape& shape, std::int64_t size, Block& block) {
  std::optional<Lock> lock;
  if (node.kind() == Kind::position) lock.emplace();  // Evaluation on another thread would change its layout.
  const Kind kind = node.kind();
  if (kind == Kind::constant) {
    cpu::fill_elements(block.bytes, node.value.bytes, size, itemsize(node.dtype));
    return block.bytes;
  }
  if (kind == Kind::data && !node.buffer->is_on(Device::cpu)) {
    // Another thread has just evaluated it on the GPU.
    bring("read", share(const_cast<Node&>(node)), Device::cpu);
  }
  if (kind == Kind::data && node.size == size && is_row_major(node.shape(), node.layout.strides)) {
    return node.address(Device::cpu);
  }
  const Strides strides = broadcast_strides(node.shape(), node.layout.strides, shape.size());
  if (kind == Kind::data) {
    cpu::pack(block.bytes, node.address(Device::cpu), shape, strides, itemsize(node.dtype));
  } else {
    cpu::write_offsets(reinterpret_cast<std::int64_t*>(block.bytes), node.layout.offset, shape, strides);
  }
  return block.bytes;
}

}  // namespace

Array map_immediately(Op op, DType dtype, const Shape& shape, std::span<const Array> operands) {
  Array result = blank_array(shape, dtype);
  const Node& node = node_of(result);
  Block blocks[3];
  const void* elements[3] = {};
  const auto arity = static_cast<std::size_t>(op_info(op).arity);
  for (std::size_t i = 0; i < arity; ++i)
    elements[i] = dense_elements(node_of(operands[i]), shape, node.size, blocks[i]);
  backend::Table table = {};
  if (reads_table(op)) {
    table = {node_of(operands[1]).address(Device::cpu), operands[1].size()};
    elements[1] = &table;
  }
  const cpu::Kernel kernel = cpu::kernels().find(op, dtype, node_of(operands[arity - 1]).dtype);
  kernel(node.buffer->allocate_on_host(op_info(op).name), elements[0], elements[1], elements[2],
         static_cast<std::size_t>(node.size));
  return result;
}

std::optional<Array> map_plain_operands(std::string_view operation, Op op, DType dtype,
                                        std::span<const Operand> operands) {
  const Node* model = nullptr;
  const void* elements[3] = {};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].array() == nullptr) continue;
    const Node& node = node_of(*operands[i].array());
    if (node.size > immediate_size || node.dtype != dtype || !node.is_data() || !is_at_hand(node))
      return std::nullopt;
    const bool alike = model != nullptr
                           ? node.shape() == model->shape() && node.layout.strides == model->layout.strides
                           : is_row_major(node.shape(), node.layout.strides);
    if (!alike) return std::nullopt;
    model = &node;
    elements[i] = node.address(Device::cpu);
  }
  if (model == nullptr || model->size == 0 || current_device() == Device::gpu) return std::nullopt;
  Block blocks[3];
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (elements[i] != nullptr) continue;
    cpu::fill_elements(blocks[i].bytes, encode(operation, *operands[i].scalar(), dtype).bytes, model->size,
                       itemsize(dtype));
    elements[i] = blocks[i].bytes;
  }
  Array result = blank_array(model->shape(), yielded_type(op, dtype));
  cpu::kernels().find(op, dtype, dtype)(node_of(result).buffer->allocate_on_host(operation), elements[0],
                                        elements[1], elements[2], static_cast<std::size_t>(model->size));
  return result;
}

std::optional<Array> reduce_immediately(Op op, const Array& x, AxisMask axes, const Shape& result_shape) {
  const Node& input = node_of(x);
  const int first = std::countr_zero(axes);
  if (first + std::countr_one(axes >> first) != static_cast<int>(input.shape().size())) return std::nullopt;
  Array result = blank_array(result_shape, input.dtype);
  const Node& node = node_of(result);
  Block block;
  const void* elements = dense_elements(input, input.shape(), input.size, block);
  cpu::kernels().find_fold(op, input.dtype)(node.buffer->allocate_on_host("reduction"), elements,
                                            static_cast<std::size_t>(node.size),
                                            static_cast<std::size_t>(input.size / node.size));
  return result;
}

Array compact_immediately(const Array& mask, const Array& values) {
  const std::int64_t size = mask.size();
  Block blocks[2];
  const auto* flags = static_cast<const char*>(dense_elements(node_of(mask), mask.shape(), size, blocks[0]));
  const void* elements = dense_elements(node_of(values), values.shape(), size, blocks[1]);
  const std::int64_t kept = size - std::count(flags, flags + size, 0);
  Array result = blank_array({kept}, values.dtype());
  if (kept == 0) return result;
  visit_itemsize(itemsize(values.dtype()), [&]<class T>(T) {
    auto* out = static_cast<T*>(node_of(result).buffer->allocate_on_host("mask"));
    for (std::int64_t from = 0, to = 0; to < kept && from < size; to += flags[from++] != 0 ? 1 : 0)
      out[to] = static_cast<const T*>(elements)[from];
  });
  return result;
}

Array element_immediately(const Node& source, std::int64_t offset) {
  Array result = blank_array({}, source.dtype);
  visit_itemsize(itemsize(source.dtype), [&]<class T>(T) {
    *static_cast<T*>(node_of(result).buffer->allocate_on_host("index")) =
        reinterpret_cast<const T*>(source.address(Device::cpu))[offset];
  });
  return result;
}

void copy_immediately(void* destination, const Shape& shape, const Strides& strides, const Array& x,
                      bool may_overlap) {
  Block block;
  const std::int64_t size = element_count(shape);
  const std::size_t bytes = static_cast<std::size_t>(size) * itemsize(x.dtype());
  const void* elements = dense_elements(node_of(x), shape, size, block);
  if (is_row_major(shape, strides)) {
    std::memmove(destination, elements, bytes);
    return;
  }
  if (may_overlap && elements != block.bytes) elements = std::memcpy(block.bytes, elements, bytes);
  cpu::unpack(destination, elements, shape, strides, itemsize(x.dtype()));
}

}  // namespace ambidex::engine
