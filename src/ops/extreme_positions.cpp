// argmin and argmax: find the extreme value, then the first place that holds it.
#include <limits>

#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/build.hpp"
#include "engine/evaluate.hpp"
#include "ops/operands.hpp"
#include "ops/selection.hpp"
#include "ops/views.hpp"

namespace ambidex {
namespace {

using Extreme = Array (*)(Array, const Axes&, bool);

// Looking for the place costs several times as much as finding the value, so a long run is first narrowed
// down to one block. Below these sizes, the extra steps cost more than they save.
constexpr std::int64_t block_length = 128;
constexpr std::int64_t shortest_narrowed_run = 8 * block_length;
constexpr std::int64_t smallest_narrowed_array = 1 << 18;

Array first_place(Extreme extreme, const Array& x, AxisMask mask, const Axes& axes) {
  Array found = x == extreme(x, axes, true);
  if (is_floating(x.dtype())) found = std::move(found) | isnan(x);
  const Shape counted = reduced_shape(x.shape(), ~mask, true);
  const Array places = engine::positions({counted, row_major_strides(counted)});
  return min(where(std::move(found), places, std::numeric_limits<std::int64_t>::max()), axes, true);
}

/// `first_place` along the last axis of stored values, in little more than one pass over them.
Array first_place_by_blocks(Extreme extreme, const Array& x) {
  const std::size_t last = x.shape().size() - 1;
  const std::int64_t length = x.shape()[last];
  const std::int64_t blocks = length / block_length;
  const Array whole_blocks = reshape(ops::along_axis(x, last, Slice{.stop = blocks * block_length}),
                                     joined(drop_last(x.shape(), 1), {blocks, block_length}));
  Array extremes = extreme(whole_blocks, -1, false);
  // A last block that ends with the run overlaps the one before it, which comes first in a tie.
  if (length % block_length != 0) {
    extremes =
        concat({extremes, extreme(ops::along_axis(x, last, Slice{.start = -block_length}), -1, true)}, -1);
  }
  const Array start =
      minimum(first_place(extreme, extremes, axis_bit(last), -1) * block_length, length - block_length);
  const Array block = ops::pick_along(x, start + engine::positions({{block_length}, {1}}), last);
  return start + first_place(extreme, engine::stored(block), axis_bit(last), -1);
}

Array position_of(std::string_view name, Extreme extreme, const Array& x, std::optional<int> axis,
                  bool keepdims) {
  ops::require_order(name, x.dtype());
  const Axes axes = axis ? Axes(*axis) : Axes();
  const AxisMask mask = axis_mask(name, axes, x.shape().size());
  const std::int64_t length = reduced_count(x.shape(), mask);
  if (length == 0) {
    throw ShapeError(text("{}: an empty axis of shape {} has no extreme value", name, to_string(x.shape())));
  }
  const engine::Node& node = engine::node_of(x);
  const bool runs_are_consecutive =
      node.is_data() && (axis ? node.layout.strides[normalize_axis(name, *axis, x.shape().size())] == 1
                              : is_row_major(x.shape(), node.layout.strides));
  const bool narrow =
      runs_are_consecutive && length >= shortest_narrowed_run && x.size() >= smallest_narrowed_array;
  return reshape(narrow ? first_place_by_blocks(extreme, ops::merge_axes_last(x, mask))
                        : first_place(extreme, x, mask, axes),
                 reduced_shape(x.shape(), mask, keepdims));
}

}  // namespace

Array argmin(const Array& x, std::optional<int> axis, bool keepdims) {
  return position_of("argmin", min, x, axis, keepdims);
}

Array argmax(const Array& x, std::optional<int> axis, bool keepdims) {
  return position_of("argmax", max, x, axis, keepdims);
}

}  // namespace ambidex
