// Arrays made of copies of others: joined, rolled or repeated.
#include <algorithm>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/indexing.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/sorting.hpp"
#include "base/text.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/immediate.hpp"
#include "engine/record/shifts.hpp"
#include "engine/record/update.hpp"
#include "ops/manipulation/views.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

using engine::node_of;

void require_arrays(std::string_view operation, const std::vector<Array>& arrays) {
  if (arrays.empty()) throw ValueError(text("{}: there are no arrays to join", operation));
}

/// Where each array starts along `axis`, and where the last one ends.
std::vector<std::int64_t> starts_along(std::string_view operation, const std::vector<Array>& arrays,
                                       std::size_t axis) {
  const Shape& first = arrays.front().shape();
  std::vector<std::int64_t> starts = {0};
  for (const Array& array : arrays) {
    const Shape& shape = array.shape();
    if (shape.size() != first.size() ||
        reduced_shape(shape, axis_bit(axis), false) != reduced_shape(first, axis_bit(axis), false)) {
      throw ShapeError(text("{}: shapes {} and {} may differ only along axis {}", operation, to_string(first),
                            to_string(shape), axis));
    }
    starts.push_back(checked_count(operation, {starts.back() + shape[axis]}));
  }
  return starts;
}

/// Whether copying it takes less time than launching a kernel for it, or than fusing it into another.
bool is_quick_to_copy(const Array& x) {
  constexpr std::size_t most_bytes = 64 << 10;
  const engine::Node& node = node_of(x);
  return node.is_data() && node.bytes() <= most_bytes && engine::is_at_hand(node) &&
         is_row_major(x.shape(), node.layout.strides) && !engine::is_bound_for_gpu(x);
}

/// Pending element-wise work runs straight into its part of the result.
Array join(std::string_view operation, const std::vector<Array>& arrays, std::size_t axis) {
  const std::vector<std::int64_t> starts = starts_along(operation, arrays, axis);
  Shape shape = arrays.front().shape();
  shape[axis] = starts.back();
  checked_count(operation, shape);
  DType dtype = DType::boolean;
  std::size_t largest = 0;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    dtype = result_type(dtype, arrays[i].dtype());
    if (arrays[i].size() > arrays[largest].size()) largest = i;
  }
  Array result = engine::blank_array(shape, dtype);
  if (result.size() == 0) return result;

  const engine::Lock lock;
  const Strides& strides = node_of(result).layout.strides;
  // The largest part goes first, because the first write decides where the result lies.
  const bool are_quick = std::ranges::all_of(arrays, is_quick_to_copy);
  char* memory = are_quick || engine::is_tiny_on_host(arrays[largest])
                     ? static_cast<char*>(node_of(result).buffer->allocate_on_host(operation))
                     : nullptr;
  const bool is_copied_now =
      are_quick && std::ranges::all_of(arrays, [&](const Array& x) { return x.dtype() == dtype; });
  for (std::size_t turn = 0; turn < arrays.size(); ++turn) {
    const std::size_t i = (largest + turn) % arrays.size();
    if (arrays[i].size() == 0) continue;
    const engine::Layout region = {arrays[i].shape(), strides, starts[i] * strides[axis]};
    if (is_copied_now) {
      engine::copy_immediately(memory + region.offset * static_cast<std::int64_t>(itemsize(dtype)),
                               region.shape, strides, arrays[i]);
    } else {
      engine::fill_region(result, region, ops::cast(arrays[i], dtype));
    }
  }
  return result;
}

/// Two or three arrays side by side, as work that fuses into its reader. Each element then costs a choice,
/// which pays only on the GPU, for elements of some width, and if the arrays need no pass of their own.
std::optional<Array> fused_join(std::string_view operation, const std::vector<Array>& arrays,
                                std::size_t axis) {
  constexpr std::size_t most_parts = 3;
  const auto is_in_gpu_memory = [&](const Array& x) {
    const engine::Node& node = node_of(x);
    return x.size() > 0 && x.dtype() == arrays[0].dtype() && engine::is_bound_for_gpu(x) &&
           (node.is_data() || node.kind() == engine::Kind::view || node.has_storage);
  };
  const engine::Lock lock;
  if (arrays.size() < 2 || arrays.size() > most_parts || itemsize(arrays[0].dtype()) < sizeof(float) ||
      !std::ranges::all_of(arrays, is_in_gpu_memory))
    return std::nullopt;
  const std::vector<std::int64_t> starts = starts_along(operation, arrays, axis);
  Shape shape = arrays.front().shape();
  shape[axis] = starts.back();
  checked_count(operation, shape);
  Strides along = Strides::filled(shape.size(), 0);
  along[axis] = 1;
  const Array places = engine::positions({shape, along});
  std::optional<Array> result;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    Shape first = Shape::filled(shape.size(), 0);
    first[axis] = -starts[i];
    std::optional<Array> part = engine::shifted(arrays[i], shape, first, backend::Boundary::zero);
    if (!part) return std::nullopt;
    result = result ? where(places >= starts[i], std::move(*part), std::move(*result)) : std::move(*part);
  }
  return result;
}

Array join_or_fuse(std::string_view operation, const std::vector<Array>& arrays, std::size_t axis) {
  std::optional<Array> fused = fused_join(operation, arrays, axis);
  return fused ? std::move(*fused) : join(operation, arrays, axis);
}

Array roll_along(const Array& x, std::int64_t shift, std::size_t axis) {
  if (x.size() == 0 || shift % x.shape()[axis] == 0) return x;
  const std::int64_t cut = -(shift % x.shape()[axis]);
  Shape first = Shape::filled(x.shape().size(), 0);
  first[axis] = cut;
  if (std::optional<Array> fused = engine::shifted(x, x.shape(), first, backend::Boundary::wrap))
    return std::move(*fused);
  return join("roll",
              {ops::along_axis(x, axis, Slice{.start = cut}), ops::along_axis(x, axis, Slice{.stop = cut})},
              axis);
}

/// `x` with `axis` made `count` times as long, by repeating each slice or else the whole run.
Array stretch(std::string_view operation, const Array& x, std::size_t axis, std::int64_t count, bool each) {
  if (count < 0) throw ValueError(text("{}: the count {} is negative", operation, count));
  if (count == 1) return x;
  const std::size_t place = each ? axis + 1 : axis;
  Shape spread = x.shape();
  spread.insert(place, count);
  checked_count(operation, spread);
  Shape shape = x.shape();
  shape[axis] *= count;
  return reshape(broadcast_to(expand_dims(x, static_cast<int>(place)), spread), shape);
}

}  // namespace

Array concat(const std::vector<Array>& arrays, std::optional<int> axis) {
  require_arrays("concat", arrays);
  if (axis)
    return join_or_fuse("concat", arrays, normalize_axis("concat", *axis, arrays.front().shape().size()));
  std::vector<Array> vectors = arrays;
  for (Array& vector : vectors) vector = reshape(vector, {-1});
  return join_or_fuse("concat", vectors, 0);
}

Array stack(const std::vector<Array>& arrays, int axis) {
  require_arrays("stack", arrays);
  const Shape& shape = arrays.front().shape();
  const std::size_t along = normalize_axis("stack", axis, shape.size() + 1);
  std::vector<Array> slices = arrays;
  for (Array& slice : slices) {
    if (slice.shape() != shape) {
      throw ShapeError(text("stack: shapes {} and {} differ. Use concat to join along an axis that exists",
                            to_string(shape), to_string(slice.shape())));
    }
    slice = expand_dims(slice, axis);
  }
  return join_or_fuse("stack", slices, along);
}

Array roll(const Array& x, const Shape& shifts, const Axes& axes) {
  const std::optional<Shape>& list = axes.list();
  if (!list) return reshape(roll(reshape(x, {-1}), shifts, Shape::filled(shifts.size(), 0)), x.shape());
  if (shifts.size() != 1 && shifts.size() != list->size()) {
    throw ValueError(text("roll: shifts {} do not match axes {}. Give one shift, or one for each axis",
                          to_string(shifts), to_string(*list)));
  }
  Array result = x;
  for (std::size_t i = 0; i < list->size(); ++i) {
    result = roll_along(result, shifts[shifts.size() == 1 ? 0 : i],
                        normalize_axis("roll", (*list)[i], x.shape().size()));
  }
  return result;
}

Array repeat(const Array& x, Operand repeats, std::optional<int> axis) {
  if (!axis) return repeat(reshape(x, {-1}), std::move(repeats), 0);
  const std::size_t along = normalize_axis("repeat", *axis, x.shape().size());
  Array counts = ops::take("repeat", repeats);
  if (is_floating(counts.dtype()) && counts.size() > 0)
    ops::refuse_type("repeat", counts.dtype(), "The counts must be integers");
  if (!broadcasts_to(counts.shape(), {x.shape()[along]})) {
    throw ShapeError(text("repeat: counts of shape {} do not match axis {} of shape {}",
                          to_string(counts.shape()), along, to_string(x.shape())));
  }
  counts = ops::cast(std::move(counts), DType::int64);
  if (counts.size() == 1) return stretch("repeat", x, along, counts.item<std::int64_t>(), true);
  if (counts.size() == 0) return x;
  if (const auto least = min(counts).item<std::int64_t>(); least < 0) {
    throw ValueError(text("repeat: the count {} is negative", least));
  }
  if (const auto total = sum(counts, {}, false, DType::float64).item<double>(); total > 0x1p62) {
    throw ShapeError(text("repeat: the counts add up to {}, which no array can hold", total));
  }
  const Array ends = cumulative_sum(counts);
  return take(x, searchsorted(ends, arange(ends[-1].item<std::int64_t>()), Side::right), axis);
}

Array tile(const Array& x, const Shape& repetitions) {
  const std::size_t rank = std::max(repetitions.size(), x.shape().size());
  Array result = reshape(x, joined(Shape::filled(rank - x.shape().size(), 1), x.shape()));
  for (std::size_t i = repetitions.size(); i-- > 0;) {
    result = stretch("tile", result, rank - repetitions.size() + i, repetitions[i], false);
  }
  return result;
}

}  // namespace ambidex
