// Views that strides can always describe.
#pragma once

#include "engine/record/build.hpp"

namespace ambidex::ops {

inline Array strided_view(const Array& x, FunctionRef<engine::Layout(const engine::Layout&)> change) {
  return engine::view(x, [&](const engine::Layout& old) { return std::optional(change(old)); })
      .value_or(Array());
}

/// What `indices`, which hold no arrays, leave of `layout`.
engine::Layout sliced_layout(const engine::Layout& layout, std::span<const Index> indices);

/// `x[..., index]`, with `index` in the place of `axis`.
Array along_axis(const Array& x, std::size_t axis, const Index& index);

/// `shape` with its -1, if it has one, replaced by the extent that gives it as many elements as `from`.
Shape complete_shape(Shape shape, const Shape& from);

/// `x` with the axes of `mask` moved to the end and merged into one.
Array merge_axes_last(const Array& x, AxisMask mask);

}  // namespace ambidex::ops
