#include "engine/record/shifts.hpp"

#include <algorithm>

#include "engine/graph/lock.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/immediate.hpp"
#include "engine/record/limits.hpp"
#include "engine/record/recording.hpp"

namespace ambidex::engine {
namespace {

using backend::Boundary;

/// `source` is data or a view, or has storage.
std::optional<Array> record_shift(Array source, const Shape& shape, const Shape& first, Boundary boundary,
                                  Device pin) {
  backend::Shift shift = {boundary, std::vector<backend::AxisShift>(shape.size())};
  Shape kept = source.shape();
  Shape dropped = Shape::filled(shape.size(), 0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t extent = kept[axis];
    const std::int64_t end = first[axis] + shape[axis];
    if (first[axis] >= 0 && end <= extent) {
      kept[axis] = shape[axis];
      dropped[axis] = first[axis];
      continue;
    }
    if (shape[axis] == 1 || (boundary == Boundary::wrap && (first[axis] < -extent || end > 2 * extent)))
      return std::nullopt;
    shift.axes[axis] = {first[axis], extent};
  }
  if (kept != source.shape()) {
    const auto trim = [&](const Layout& old) {
      Layout part = {kept, old.strides, old.offset};
      for (std::size_t axis = 0; axis < kept.size(); ++axis) part.offset += dropped[axis] * old.strides[axis];
      return std::optional(part);
    };
    source = view(source, trim).value_or(source);
  }
  if (std::ranges::none_of(shift.axes, [](backend::AxisShift axis) { return axis.extent != 0; }))
    return source;
  Array result = new_node(Kind::map, source.dtype(), shape, pin);
  node_of(result).shift = std::make_unique<backend::Shift>(std::move(shift));
  return record(std::move(result), {&source, 1});
}

}  // namespace

std::optional<Array> shifted(const Array& x, const Shape& shape, const Shape& first, Boundary boundary) {
  const Lock lock;
  const Node& node = node_of(x);
  if (node.varies) refuse_loop_variable();
  if (element_count(shape) <= immediate_size || (!node.is_data() && !node.has_inputs())) return std::nullopt;
  // A roll of a roll is one roll.
  const auto is_roll = [](const Node& other) {
    return other.shape() == other.input(0).shape() && other.shift->boundary == Boundary::wrap;
  };
  if (boundary == Boundary::wrap && shape == x.shape() && is_pending_shift(node) && is_roll(node)) {
    Shape total = first;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      total[axis] = (first[axis] + node.shift->axes[axis].first) % shape[axis];
    return record_shift(node.input(0), shape, total, boundary, current_device());
  }
  if (node.kind() == Kind::map) give_storage(x);
  limit_chain(x);
  return record_shift(x, shape, first, boundary, current_device());
}

std::optional<Array> slice_of_shift(const Node& node, Relayout change) {
  const Strides strides = row_major_strides(node.shape());
  const std::optional<Layout> part = change({node.shape(), strides});
  // Where small parts are taken, as in a loop over rows, storing the array once is better.
  if (!part || part->strides != strides ||
      element_count(part->shape) <= std::max(node.size / 2, immediate_size))
    return std::nullopt;
  Shape first;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    const std::int64_t start = part->offset / strides[axis] % node.shape()[axis];
    if (start + part->shape[axis] > node.shape()[axis]) return std::nullopt;
    first.push_back(start + node.shift->axes[axis].first);
  }
  return record_shift(node.input(0), part->shape, first, node.shift->boundary, node.pin);
}

}  // namespace ambidex::engine
