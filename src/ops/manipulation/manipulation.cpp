#include "ambidex/manipulation.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/manipulation/views.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

using engine::Layout;

Shape counted_axes(std::size_t rank) {
  Shape axes;
  while (axes.size() < rank) axes.push_back(static_cast<std::int64_t>(axes.size()));
  return axes;
}

}  // namespace

Shape ops::complete_shape(Shape shape, const Shape& from) {
  const Shape given = shape;
  std::int64_t* open = std::find(shape.begin(), shape.end(), -1);
  if (open != shape.end()) *open = 1;
  if (std::any_of(shape.begin(), shape.end(), [](std::int64_t extent) { return extent < 0; })) {
    throw ShapeError(
        text("reshape: shape {} may have one extent of -1, and no other negative one", to_string(given)));
  }
  const std::int64_t known = checked_count("reshape", shape);
  if (open != shape.end() && known != 0) *open = element_count(from) / known;
  if (element_count(shape) != element_count(from) || (open != shape.end() && known == 0)) {
    throw ShapeError(text("reshape: the {} elements of shape {} cannot take shape {}", element_count(from),
                          to_string(from), to_string(given)));
  }
  return shape;
}

Array ops::along_axis(const Array& x, std::size_t axis, const Index& index) {
  std::vector<Index> indices(axis, whole);
  indices.push_back(index);
  return x.get(indices);
}

Array ops::merge_axes_last(const Array& x, AxisMask mask) {
  const Shape axes = counted_axes(x.shape().size());
  const Shape order = joined(reduced_shape(axes, mask, false), reduced_shape(axes, ~mask, false));
  return reshape(permute_dims(x, order),
                 joined(reduced_shape(x.shape(), mask, false), {reduced_count(x.shape(), mask)}));
}

Array reshape(const Array& x, const Shape& shape) {
  const Shape to = ops::complete_shape(shape, x.shape());
  if (to == x.shape()) return x;
  const auto change = [&](const Layout& old) -> std::optional<Layout> {
    std::optional<Strides> strides = reshaped_strides(old.shape, old.strides, to);
    return strides ? std::optional(Layout{to, std::move(*strides), old.offset}) : std::nullopt;
  };
  if (std::optional<Array> result = engine::view(x, change)) return std::move(*result);
  return reshape(engine::packed_copy(x), to);
}

Array permute_dims(const Array& x, const Shape& axes) {
  const std::size_t rank = x.shape().size();
  if (axes.size() != rank) {
    throw AxisError(
        text("permute_dims: {} must name each axis of shape {} once", to_string(axes), to_string(x.shape())));
  }
  axis_mask("permute_dims", axes, rank);
  return ops::strided_view(x, [&](const Layout& old) {
    Layout layout = old;
    for (std::size_t i = 0; i < rank; ++i) {
      const std::size_t source = normalize_axis("permute_dims", axes[i], rank);
      layout.shape[i] = old.shape[source];
      layout.strides[i] = old.strides[source];
    }
    return layout;
  });
}

Array moveaxis(const Array& x, const Axes& source, const Axes& destination) {
  const std::size_t rank = x.shape().size();
  const Shape axes = counted_axes(rank);
  const Shape from = source.list().value_or(axes);
  const Shape to = destination.list().value_or(axes);
  if (from.size() != to.size()) {
    throw ValueError(text("moveaxis: source {} and destination {} must name equally many axes",
                          to_string(from), to_string(to)));
  }
  Shape order = reduced_shape(axes, axis_mask("moveaxis", from, rank), false);
  const AxisMask filled = axis_mask("moveaxis", to, rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (has_axis(filled, axis)) order.insert(axis, 0);
  }
  for (std::size_t i = 0; i < to.size(); ++i) order[normalize_axis("moveaxis", to[i], rank)] = from[i];
  return permute_dims(x, order);
}

Array transpose(const Array& x) {
  Shape axes = counted_axes(x.shape().size());
  std::reverse(axes.begin(), axes.end());
  return permute_dims(x, axes);
}

Array matrix_transpose(const Array& x) {
  if (x.ndim() < 2)
    throw ShapeError(text("matrix_transpose: shape {} has fewer than two axes", to_string(x.shape())));
  Shape axes = counted_axes(x.shape().size());
  std::iter_swap(axes.end() - 2, axes.end() - 1);
  return permute_dims(x, axes);
}

Array expand_dims(const Array& x, int axis) {
  Shape shape = x.shape();
  shape.insert(normalize_axis("expand_dims", axis, shape.size() + 1), 1);
  return reshape(x, shape);
}

Array squeeze(const Array& x, const Axes& axes) {
  const Shape& shape = x.shape();
  AxisMask mask = axis_mask("squeeze", axes, shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!has_axis(mask, axis) || shape[axis] == 1) continue;
    if (axes.list())
      throw ShapeError(text("squeeze: axis {} of shape {} does not have extent 1", axis, to_string(shape)));
    mask &= ~axis_bit(axis);
  }
  return reshape(x, reduced_shape(shape, mask, false));
}

Array flip(const Array& x, const Axes& axes) {
  const AxisMask mask = axis_mask("flip", axes, x.shape().size());
  return ops::strided_view(x, [&](Layout layout) {
    for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
      if (!has_axis(mask, axis)) continue;
      layout.offset += (layout.shape[axis] - 1) * layout.strides[axis];
      layout.strides[axis] = -layout.strides[axis];
    }
    return layout;
  });
}

Array broadcast_to(const Array& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  checked_count("broadcast_to", shape);
  if (!broadcasts_to(x.shape(), shape)) {
    throw ShapeError(
        text("broadcast_to: shape {} does not broadcast to {}. Counting from the last axis, each extent must "
             "be equal or 1",
             to_string(x.shape()), to_string(shape)));
  }
  return ops::strided_view(x, [&](const Layout& old) {
    return Layout{shape, broadcast_strides(old.shape, old.strides, shape.size()), old.offset};
  });
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  for (const Shape* shape : {&a, &b}) checked_count("broadcast_shapes", *shape);
  return broadcast("broadcast_shapes", a, b);
}

std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays) {
  if (arrays.empty()) return {};
  const Shape shape = ops::common_shape("broadcast_arrays", arrays);
  std::vector<Array> results = arrays;
  for (Array& array : results) array = broadcast_to(array, shape);
  return results;
}

std::vector<Array> unstack(const Array& x, int axis) {
  const std::size_t along = normalize_axis("unstack", axis, x.shape().size());
  std::vector<Array> slices;
  for (std::int64_t i = 0; i < x.shape()[along]; ++i) slices.push_back(ops::along_axis(x, along, i));
  return slices;
}

}  // namespace ambidex
