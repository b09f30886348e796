// Moving elements between arrays and other code's memory.
#include "ambidex/interop.hpp"

#include <cstring>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "base/text.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/immediate.hpp"
#include "engine/record/update.hpp"
#include "engine/runtime/execute.hpp"
#include "engine/runtime/runtime.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

using engine::node_of;

// Below this, threads and streaming stores gain nothing over memcpy.
constexpr std::size_t plain_copy_bytes = 1 << 20;

Array wrap(std::string_view operation, const Memory& memory) {
  if (checked_count(operation, memory.shape) == 0) return engine::blank_array(memory.shape, memory.dtype);
  const Strides strides = memory.strides.empty() ? row_major_strides(memory.shape) : memory.strides;
  if (strides.size() != memory.shape.size()) {
    throw ShapeError(
        text("{}: strides {} do not match shape {}", operation, to_string(strides), to_string(memory.shape)));
  }
  if (memory.data == nullptr)
    throw ValueError(
        text("{}: the pointer is null, but the shape is {}", operation, to_string(memory.shape)));
  if (memory.device == Device::automatic)
    throw ValueError(text("{}: say whether the memory is on the cpu or the gpu", operation));
  const std::size_t alignment = itemsize(real_type(memory.dtype));
  if (reinterpret_cast<std::uintptr_t>(memory.data) % alignment != 0) {
    throw ValueError(
        text("{}: {} elements must be aligned to {} bytes", operation, to_string(memory.dtype), alignment));
  }
  const OffsetRange range = offset_range(memory.shape, strides);
  const auto size = static_cast<std::int64_t>(itemsize(memory.dtype));
  auto buffer = std::make_shared<engine::Buffer>(
      static_cast<char*>(memory.data) + range.begin * size,
      static_cast<std::size_t>((range.end - range.begin) * size), memory,
      memory.device == Device::gpu ? &engine::require_gpu(operation) : nullptr);
  return engine::data_array(memory.dtype, {memory.shape, strides, -range.begin}, std::move(buffer));
}

/// Host memory to host memory, at any alignment.
void copy_bytes(void* destination, const void* source, std::size_t bytes) {
  if (bytes < plain_copy_bytes) {
    if (bytes > 0) std::memcpy(destination, source, bytes);
    return;
  }
  const Use use(Device::cpu);
  const Shape shape = {static_cast<std::int64_t>(bytes)};
  engine::evaluate_into(wrap("copy", {destination, DType::uint8, shape}),
                        wrap("copy", {const_cast<void*>(source), DType::uint8, shape}));
}

Device side_for(Device asked) {
  if (asked != Device::automatic) return asked;
  return current_device() == Device::gpu ? Device::gpu : Device::cpu;
}

/// `x` as data that may stay on `side`, with a copy there.
Array settled_on(std::string_view operation, const Array& x, Device side) {
  if (side == Device::cpu) return engine::on_host(x);
  const Use use(Device::gpu);
  const bool lies_elsewhere = engine::is_exposed(x) && node_of(x).buffer->home() != side;
  Array result = lies_elsewhere ? engine::packed_copy(x) : engine::stored(x);
  engine::refuse_if_taped("sharing memory", result);
  engine::bring(operation, result, side);
  return result;
}

/// `finish` runs when the last copy of the returned memory's owner goes.
Memory describe(const Array& array, Device side, void (*finish)(engine::Buffer&)) {
  const engine::Node& node = node_of(array);
  return {.data = node.address(side),
          .dtype = node.dtype,
          .shape = node.shape(),
          .strides = node.layout.strides,
          .device = side,
          .stream = side == Device::gpu ? engine::runtime().gpu().running()->stream : nullptr,
          .owner = std::shared_ptr<void>(node.buffer.get(), [buffer = node.buffer, finish](void*) mutable {
            finish(*buffer);
            buffer.reset();
          })};
}

}  // namespace

Array copy_from(const void* data, DType dtype, const Shape& shape, const std::optional<Strides>& strides) {
  if (dtype == DType::boolean) {
    // Foreign bytes may hold any value, and kernels count on 0 and 1.
    const Use use(Device::cpu);
    return engine::stored(copy_from(data, DType::uint8, shape, strides) != 0);
  }
  if (checked_count("copy_from", shape) == 0) return engine::blank_array(shape, dtype);
  if (data == nullptr || (strides && (strides->size() != shape.size() || !is_dense(shape, *strides)))) {
    const Use use(Device::cpu);
    return engine::packed_copy(
        wrap("copy_from", {const_cast<void*>(data), dtype, shape, strides.value_or(Strides())}));
  }
  Array array = engine::blank_array(shape, dtype, strides);
  copy_bytes(node_of(array).buffer->allocate_on_host("copy_from"), data, node_of(array).bytes());
  return array;
}

void Array::copy_to(void* destination, DType dtype) const {
  Operand operand(*this);
  const Array source = engine::on_host(ops::take_as("copy_to", operand, dtype));
  const engine::Node& node = node_of(source);
  if (is_row_major(node.shape(), node.layout.strides)) {
    copy_bytes(destination, node.address(Device::cpu), node.bytes());
  } else {
    const Use use(Device::cpu);
    engine::evaluate_into(wrap("copy_to", {destination, dtype, node.shape()}), source);
  }
}

void Array::read_item(void* destination, DType dtype) const {
  if (size() != 1) {
    throw ShapeError(text("item: an array of shape {} is not one number. Index it, or reduce it first",
                          to_string(shape())));
  }
  Operand operand(engine::is_at_hand(node_of(*this)) ? *this : engine::on_host(*this));
  const Use use(Device::cpu);
  engine::copy_immediately(destination, {}, {}, ops::take_as("item", operand, dtype));
}

Device Array::device() const {
  const engine::Lock lock;
  return node_of(engine::stored(*this)).buffer->is_on(Device::gpu) ? Device::gpu : Device::cpu;
}

void eval(std::span<const Array> arrays) {
  const Device pin = current_device();
  engine::evaluate(arrays);
  engine::host_queue::run();
  for (const Array& array : arrays) {
    const engine::Buffer& buffer = *node_of(array).buffer;
    if (pin == Device::automatic || buffer.is_exposed() || array.size() == 0) continue;
    if (pin == Device::gpu || !buffer.is_on(Device::cpu)) engine::bring("eval", array, pin);
  }
  const auto is_on_host = [](const Array& array) { return node_of(array).buffer->is_on(Device::cpu); };
  if (pin == Device::gpu || !std::all_of(arrays.begin(), arrays.end(), is_on_host))
    engine::wait_for_gpu("eval");
}

Array borrow(const Memory& memory) { return wrap("borrow", memory); }

Memory lend(Array& array, Device device) {
  const engine::Lock lock;
  const Device side = engine::is_exposed(array) && device == Device::automatic ? node_of(array).buffer->home()
                                                                               : side_for(device);
  if (engine::is_exposed(array) && node_of(array).buffer->home() != side) {
    throw DeviceError(
        text("lend: the array's memory is shared with other code on the {}, and cannot move to the {}. Lend "
             "a copy",
             to_string(node_of(array).buffer->home()), to_string(side)));
  }
  engine::evaluate({&array, 1}, side == Device::cpu);
  engine::refuse_if_taped("sharing memory", array);
  if (!engine::is_writable_in_place(array)) array = engine::packed_copy(array);
  engine::bring("lend", array, side);
  node_of(array).buffer->begin_loan(side);
  return describe(array, side, [](engine::Buffer& buffer) { buffer.end_loan(); });
}

Memory inspect(const Array& array, Device device) {
  const engine::Lock lock;
  const Device side = side_for(device);
  const Array settled = settled_on("inspect", array, side);
  if (side == Device::gpu) node_of(settled).buffer->hold();
  Memory memory = side == Device::gpu
                      ? describe(settled, side, [](engine::Buffer& buffer) { buffer.let_go(); })
                      : describe(settled, side, [](engine::Buffer&) {});
  memory.writable = false;
  return memory;
}

void order_after_gpu_work(void* stream) {
  const engine::Lock lock;
  const backend::GpuBackend& gpu = engine::require_gpu("order_after_gpu_work");
  engine::check("order_after_gpu_work", gpu.order_streams(gpu.stream, stream));
}

bool is_borrowed(const Array& array) { return engine::is_exposed(array); }

bool is_ready(const Array& array) { return engine::is_at_hand(node_of(array)); }

Array copy(const Array& x) {
  if (x.size() == 0 || !engine::is_tiny_on_host(x)) return engine::packed_copy(x);
  Array result = engine::blank_array(x.shape(), x.dtype());
  const engine::Node& node = node_of(result);
  engine::copy_immediately(node.buffer->allocate_on_host("copy"), node.shape(), node.layout.strides, x);
  return result;
}

Array contiguous(const Array& x) { return engine::packed(x); }

}  // namespace ambidex
