#include "engine/record/build.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

#include "backend/blas_layout.hpp"
#include "cpu/runtime/cpu_backend.hpp"
#include "engine/graph/lock.hpp"
#include "engine/graph/product.hpp"
#include "engine/graph/scaled_products.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/immediate.hpp"
#include "engine/record/recording.hpp"
#include "engine/runtime/runtime.hpp"

namespace ambidex::engine {
namespace {

bool can_run_immediately(std::int64_t size, Device pin, std::span<const Array> operands) {
  return size <= immediate_size && pin != Device::gpu &&
         std::all_of(operands.begin(), operands.end(), [](const Array& x) { return is_at_hand(node_of(x)); });
}

/// Whether `x` is at hand, or tiny and only a moment's work on the host away. Leaving that pending would draw
/// all the tiny work that follows into the graph.
bool is_soon_at_hand(const Array& x) {
  constexpr double most_bytes_read = 128 << 10;
  const Node& node = node_of(x);
  if (!node.has_inputs()) return is_at_hand(node);
  if (current_tape() != 0) return false;  // It may depend on an argument, and then fusing is better.
  const Lock lock;
  return !node.varies && stays_on_host(x) &&
         node.bounds.held_bytes + node.bounds.backlog_bytes <= most_bytes_read;
}

bool combines_plain_numbers(std::span<const Array> operands) {
  const auto is_weak = [](const Array& x) { return node_of(x).is_weak; };
  return std::ranges::any_of(operands, is_weak) && std::ranges::all_of(operands, [&](const Array& x) {
           return is_weak(x) || node_of(x).kind() == Kind::constant;
         });
}

void evaluate_pending(std::span<const Array> arrays) {
  std::vector<Array> pending;
  std::ranges::copy_if(arrays, std::back_inserter(pending),
                       [](const Array& x) { return node_of(x).has_inputs(); });
  evaluate(pending, true);
}

// So many take less time than recording them would.
constexpr std::int64_t most_brief_operations = 1 << 14;

bool is_only_on_host(const Array& x) {
  const Node& node = node_of(x);
  return node.is_data() && is_at_hand(node) && !node.buffer->is_on(Device::gpu) &&
         current_device() != Device::gpu;
}

/// As is the product of a few dozen rows and a vector, or a mask that keeps a few of some thousand elements.
bool is_brief(const Work& work, std::span<const Array> operands) {
  return (work.kind == Work::Kind::product || work.kind == Work::Kind::indexed) &&
         work.operations <= most_brief_operations && std::ranges::all_of(operands, is_only_on_host);
}

/// An extreme is the same in any order, so it needs none of a kernel's care over that.
bool is_brief_extreme(Op op, const Array& x) {
  return (op == Op::minimum || op == Op::maximum) && x.size() <= most_brief_operations &&
         is_only_on_host(x) && is_row_major(x.shape(), node_of(x).layout.strides);
}

/// Nothing if an input is not data as the primitive accepts it.
std::optional<Array> apply_immediately(const Primitive& primitive, DType dtype, const Shape& shape,
                                       std::span<const Array> inputs) {
  const Site site = {Device::cpu, cpu::table()};
  std::array<backend::View, most_inputs> views;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Node& input = node_of(inputs[i]);
    if (!input.is_data() || !primitive.accepts(i, input.shape(), input.layout.strides)) return std::nullopt;
    views[i] = site.view(inputs[i]);
  }
  Array result = blank_array(shape, dtype);
  node_of(result).buffer->allocate_on_host(primitive.name());
  const Lock lock;
  check(primitive.name(), primitive.run(site.backend, {views.data(), inputs.size()}, site.view(result)));
  return result;
}

double product_operations(const Shape& shape, std::int64_t inner, DType dtype) {
  return static_cast<double>(element_count(shape)) * static_cast<double>(inner) * (is_complex(dtype) ? 8 : 2);
}

/// A matrix as it is, and a vector as one row or column.
backend::View matrix_on_host(const Node& node, bool is_row) {
  const auto& [shape, strides, offset] = node.layout;
  char* data = node.address(Device::cpu);
  if (shape.size() == 2) return {data, node.dtype, shape, strides};
  if (is_row) return {data, node.dtype, {1, node.size}, {0, strides[0]}};
  return {data, node.dtype, {node.size, 1}, {strides[0], 0}};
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
  if (size <= immediate_size && pin != Device::gpu && std::ranges::all_of(operands, is_soon_at_hand))
    evaluate_pending(operands);
  if (can_run_immediately(size, pin, operands)) return map_immediately(op, dtype, shape, operands);
  Array array = new_node(Kind::map, dtype, shape, pin);
  node_of(array).op = op;
  node_of(array).is_weak = shape.empty() && op != Op::cast && combines_plain_numbers(operands);
  return record(std::move(array), operands);
}

Array look_up(Op op, Array keys, const Array& table) {
  const Shape shape = keys.shape();
  std::array<Array, 2> operands = {std::move(keys), packed(table)};
  return map(op, op == Op::gather ? table.dtype() : DType::int64, shape, operands);
}

Array reduce(Op op, Array x, AxisMask axes, const Shape& shape) {
  if (node_of(x).varies) refuse_loop_variable();
  if (x.size() == 0) return blank_array(shape, x.dtype());
  if (element_count(shape) == x.size()) {
    // Only axes of extent 1 go, which strides can always describe.
    const auto change = [&](const Layout& old) {
      return Layout{shape, reshaped_strides(old.shape, old.strides, shape).value_or(shape), old.offset};
    };
    return view(x, change).value_or(x);
  }
  if (std::optional<Array> total = op == Op::add ? unrolled_sum(x, axes, shape) : std::nullopt)
    return std::move(*total);
  const Device pin = current_device();
  const bool immediate = can_run_immediately(x.size(), pin, {&x, 1});
  if (immediate || (element_count(shape) == 1 && is_brief_extreme(op, x))) {
    if (std::optional<Array> result = reduce_immediately(op, x, axes, shape)) return std::move(*result);
  }
  Array array = new_node(Kind::reduce, x.dtype(), shape, immediate ? Device::cpu : pin);
  node_of(array).op = op;
  node_of(array).reduced = axes;
  give_storage(node_of(array), row_major_strides(shape));
  array = record(std::move(array), {&x, 1});
  if (immediate) evaluate({&array, 1});
  return array;
}

Array pending_copy(Array x) {
  Array copy = new_node(Kind::map, x.dtype(), x.shape(), current_device());
  node_of(copy).op = Op::cast;
  give_storage(node_of(copy), row_major_strides(x.shape()));
  return record(std::move(copy), {&x, 1});
}

Array apply(std::unique_ptr<const Primitive> primitive, DType dtype, const Shape& shape,
            std::span<Array> inputs) {
  const bool immediate =
      element_count(shape) <= immediate_size &&
      (std::ranges::all_of(inputs, is_tiny_on_host) || is_brief(primitive->work(), inputs));
  if (immediate) {
    if (std::optional<Array> result = apply_immediately(*primitive, dtype, shape, inputs))
      return std::move(*result);
  }
  Array array = new_node(Kind::primitive, dtype, shape, immediate ? Device::cpu : current_device());
  node_of(array).primitive = std::move(primitive);
  give_storage(node_of(array), row_major_strides(shape));
  array = record(std::move(array), inputs);
  if (immediate) stored(array);
  return array;
}

std::optional<Array> multiply_plain_operands(const Array& a, const Array& b) {
  const Node& left = node_of(a);
  const Node& right = node_of(b);
  const auto is_plain = [&](const Node& node) {
    return node.dtype == left.dtype && node.shape().size() <= 2 && node.size > 0 &&
           node.size <= most_brief_operations;
  };
  if (!is_floating(left.dtype) || !is_plain(left) || !is_plain(right) || !is_only_on_host(a) ||
      !is_only_on_host(b) || left.shape().back() != right.shape()[0])
    return std::nullopt;
  Shape shape;
  if (left.shape().size() == 2) shape.push_back(left.shape()[0]);
  if (right.shape().size() == 2) shape.push_back(right.shape()[1]);
  const bool are_tiny = std::max(left.size, right.size) <= immediate_size;
  const double operations = product_operations(shape, right.shape()[0], left.dtype);
  if (!(are_tiny || operations <= most_brief_operations) || element_count(shape) > immediate_size)
    return std::nullopt;
  backend::Product call = {matrix_on_host(left, true), matrix_on_host(right, false), {}};
  if (!backend::suits_blas(call.a.shape, call.a.strides) ||
      !backend::suits_blas(call.b.shape, call.b.strides))
    return std::nullopt;
  Array result = blank_array(shape, left.dtype);
  const std::int64_t columns = call.b.shape[1];
  call.c = {node_of(result).buffer->allocate_on_host("matmul"),
            left.dtype,
            {call.a.shape[0], columns},
            {columns, 1}};
  const Lock lock;
  check("matmul", cpu::table().matmul(call));
  return result;
}

Array product(Array a, Array b, const Shape& shape) {
  double alpha = 1;
  if (!node_of(a).is_data() || !node_of(b).is_data()) {
    const Lock lock;
    alpha = strip_factor(a) * strip_factor(b);
  }
  const DType dtype = a.dtype();
  const auto size = static_cast<double>(element_count(shape));
  const Work work = {Work::Kind::product, dtype,
                     (static_cast<double>(a.size() + b.size()) + size) * static_cast<double>(itemsize(dtype)),
                     product_operations(shape, a.shape().back(), dtype)};
  std::array operands = {std::move(a), std::move(b)};
  return apply(std::make_unique<MatrixProduct>(work, alpha), dtype, shape, operands);
}

}  // namespace ambidex::engine
