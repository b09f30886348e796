// argmin and argmax. The GPU reduces each value together with its place. The CPU has a kernel for stored
// rows, and otherwise finds the extreme value, and then the first place that holds it.
#include <limits>

#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "cpu/fused/extremes.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/immediate.hpp"
#include "ops/indexing/selection.hpp"
#include "ops/manipulation/views.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

struct Extreme {
  std::string_view name;
  Op op;
  Array (*reduce)(Array, const Axes&, bool);
};

// Looking for the place costs several times as much as finding the value, so a long run is first narrowed
// down to one block. Below these sizes, the extra steps cost more than they save.
constexpr std::int64_t block_length = 128;
constexpr std::int64_t shortest_narrowed_run = 8 * block_length;
constexpr std::int64_t smallest_narrowed_array = 1 << 18;
// The GPU compares pairs as fast as it reads float64 values, which is half as fast as it reads narrower ones.
// From this size on, the difference pays for the launches of the extra steps.
constexpr std::int64_t smallest_narrowed_gpu_array = 1 << 25;

Array places_along(const Array& x, AxisMask mask) {
  const Shape counted = reduced_shape(x.shape(), ~mask, true);
  return engine::positions({counted, row_major_strides(counted)});
}

/// One pass, for values that float64 holds exactly.
Array place_of_least_pair(const Extreme& extreme, const Array& x, AxisMask mask) {
  const Array values = ops::cast(x, DType::float64);
  Array pairs = ops::apply(Op::make_complex, extreme.op == Op::maximum ? -values : values,
                           ops::cast(places_along(x, mask), DType::float64));
  const Shape shape = reduced_shape(x.shape(), mask, false);
  return ops::cast(imag(engine::reduce(Op::least_pair, std::move(pairs), mask, shape)), DType::int64);
}

Array first_place(const Extreme& extreme, const Array& x, AxisMask mask, const Axes& axes) {
  Array found = x == extreme.reduce(x, axes, true);
  if (is_floating(x.dtype())) found = std::move(found) | isnan(x);
  return min(where(std::move(found), places_along(x, mask), std::numeric_limits<std::int64_t>::max()), axes,
             true);
}

/// `first_place` along the last axis of stored values, in little more than one pass over them.
Array first_place_by_blocks(const Extreme& extreme, const Array& x) {
  const std::size_t last = x.shape().size() - 1;
  const std::int64_t length = x.shape()[last];
  const std::int64_t blocks = length / block_length;
  const Array whole_blocks = reshape(ops::along_axis(x, last, Slice{.stop = blocks * block_length}),
                                     joined(drop_last(x.shape(), 1), {blocks, block_length}));
  Array extremes = extreme.reduce(whole_blocks, -1, false);
  // A last block that ends with the run overlaps the one before it, which comes first in a tie.
  if (length % block_length != 0) {
    extremes = concat(
        {extremes, extreme.reduce(ops::along_axis(x, last, Slice{.start = -block_length}), -1, true)}, -1);
  }
  const Array start =
      minimum(first_place(extreme, extremes, axis_bit(last), -1) * block_length, length - block_length);
  const Array block = ops::pick_along(x, start + engine::positions({{block_length}, {1}}), last);
  return start + first_place(extreme, engine::stored(block), axis_bit(last), -1);
}

Array place_on_any_device(const Extreme& extreme, const Array& x, AxisMask mask, std::optional<int> axis) {
  const engine::Node& node = engine::node_of(x);
  const bool runs_are_consecutive =
      node.is_data() &&
      (axis ? node.layout.strides[normalize_axis(extreme.name, *axis, x.shape().size())] == 1
            : is_row_major(x.shape(), node.layout.strides));
  const bool narrow = runs_are_consecutive && reduced_count(x.shape(), mask) >= shortest_narrowed_run &&
                      x.size() >= smallest_narrowed_array;
  const bool is_short_type = itemsize(x.dtype()) < sizeof(double);
  const bool is_exact_in_float64 = is_short_type || is_floating(x.dtype());
  const bool gpu_gains_by_narrowing = narrow && is_short_type && x.size() >= smallest_narrowed_gpu_array;
  if (is_exact_in_float64 && !gpu_gains_by_narrowing && engine::is_bound_for_gpu(x))
    return place_of_least_pair(extreme, x, mask);
  return narrow ? first_place_by_blocks(extreme, ops::merge_axes_last(x, mask))
                : first_place(extreme, x, mask, axis ? Axes(*axis) : Axes());
}

/// For row-major host data whose runs follow each other. `elsewhere` serves if placement moves the work.
Array place_in_host_runs(const Extreme& extreme, const Array& x, const Shape& shape,
                         FunctionRef<Array()> elsewhere) {
  Array places = engine::blank_array(shape, DType::int64);
  const auto search = [&](void* output) {
    return cpu::ExtremeSearch{extreme.op,
                              x.dtype(),
                              engine::node_of(x).address(Device::cpu),
                              places.size(),
                              x.size() / places.size(),
                              static_cast<std::int64_t*>(output)};
  };
  if (x.size() <= engine::immediate_size) {
    cpu::locate_extremes(search(engine::node_of(places).buffer->allocate_on_host(extreme.name)));
    return places;
  }
  const engine::Work work = {engine::Work::Kind::elementwise, x.dtype(),
                             static_cast<double>(engine::node_of(x).bytes()), static_cast<double>(x.size())};
  engine::Job job = {extreme.name, work, {x}, {places}};
  job.chosen = engine::choose_device(job);
  if (job.chosen->device == Device::gpu) {
    engine::run_as_one(job, [&] { places = engine::stored(elsewhere()); });
    return places;
  }
  engine::execute(job, [&](const engine::Site& site) {
    return backend::guarded<cpu::locate_extremes>(search(site.address(places)));
  });
  return places;
}

Array position_of(const Extreme& extreme, const Array& x, std::optional<int> axis, bool keepdims) {
  ops::require_order(extreme.name, x.dtype());
  const AxisMask mask = axis_mask(extreme.name, axis ? Axes(*axis) : Axes(), x.shape().size());
  if (reduced_count(x.shape(), mask) == 0) {
    throw ShapeError(
        text("{}: an empty axis of shape {} has no extreme value", extreme.name, to_string(x.shape())));
  }
  const Shape shape = reduced_shape(x.shape(), mask, keepdims);
  const auto general = [&] { return reshape(place_on_any_device(extreme, x, mask, axis), shape); };
  const engine::Node& node = engine::node_of(x);
  const bool cannot_fuse = node.has_storage || node.kind() == engine::Kind::view;
  // On the CPU, the kernel for stored rows gains more than fusing would save on a small array.
  if (cannot_fuse || (node.has_inputs() && !node.varies && x.size() < smallest_narrowed_array &&
                      !engine::is_bound_for_gpu(x)))
    engine::stored(x);
  const bool has_host_runs = x.size() > 0 && current_device() != Device::gpu && node.is_data() &&
                             engine::is_at_hand(node) && is_row_major(x.shape(), node.layout.strides) &&
                             (!axis || has_axis(mask, x.shape().size() - 1));
  return has_host_runs ? place_in_host_runs(extreme, x, shape, general) : general();
}

}  // namespace

Array argmin(const Array& x, std::optional<int> axis, bool keepdims) {
  return position_of({"argmin", Op::minimum, min}, x, axis, keepdims);
}

Array argmax(const Array& x, std::optional<int> axis, bool keepdims) {
  return position_of({"argmax", Op::maximum, max}, x, axis, keepdims);
}

}  // namespace ambidex
