// The functions that pick elements by position, or find their positions.
#include "ambidex/elementwise.hpp"
#include "ambidex/indexing.hpp"
#include "ambidex/manipulation.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/indexing/selection.hpp"
#include "ops/manipulation/views.hpp"
#include "ops/operands.hpp"

namespace ambidex {

Array ops::pick_along(const Array& x, Array positions, std::size_t axis) {
  engine::Layout starts = engine::node_of(engine::stored(x)).layout;
  starts.shape[axis] = 1;
  if (starts.strides[axis] != 1) positions = std::move(positions) * starts.strides[axis];
  const bool shifted = element_count(starts.shape) != 1 || starts.offset != 0;
  return at_offsets(x, shifted ? std::move(positions) + engine::positions(starts) : std::move(positions));
}

Array take(const Array& x, const Array& indices, std::optional<int> axis) {
  if (!axis) return take(reshape(x, {-1}), indices, 0);
  const std::size_t along = normalize_axis("take", *axis, x.shape().size());
  // As an index, booleans would be taken for a mask.
  const bool flags = indices.dtype() == DType::boolean;
  return ops::along_axis(x, along,
                         flags ? ops::checked_indices("take", indices, x.shape()[along], along) : indices);
}

Array take_along_axis(const Array& x, const Array& indices, int axis) {
  const std::size_t along = normalize_axis("take_along_axis", axis, x.shape().size());
  if (indices.ndim() != x.ndim()) {
    throw ShapeError(text("take_along_axis: indices of shape {} must have as many axes as shape {}",
                          to_string(indices.shape()), to_string(x.shape())));
  }
  broadcast("take_along_axis", reduced_shape(x.shape(), axis_bit(along), true), indices.shape());
  return ops::pick_along(x, ops::checked_indices("take_along_axis", indices, x.shape()[along], along), along);
}

std::vector<Array> nonzero(const Array& x) {
  if (x.ndim() == 0) throw ShapeError("nonzero: a 0-d array has no positions. Reshape it to (1,) first");
  Array rest = ops::true_positions(ops::cast(x, DType::boolean));
  std::vector<Array> positions(x.shape().size());
  for (std::size_t axis = positions.size(); axis-- > 1;) {
    Array outer = floor_divide(rest, x.shape()[axis]);
    positions[axis] = rest - outer * x.shape()[axis];
    rest = std::move(outer);
  }
  positions[0] = std::move(rest);
  engine::evaluate(positions);
  return positions;
}

}  // namespace ambidex
