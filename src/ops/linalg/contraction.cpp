#include "ambidex/contraction.hpp"

#include "ambidex/elementwise.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/shapes.hpp"
#include "base/text.hpp"

namespace ambidex {
namespace {

Shape consecutive(std::int64_t first, std::size_t count) {
  Shape axes;
  while (axes.size() < count) axes.push_back(first++);
  return axes;
}

Shape extents_of(const Array& x, const Shape& axes) {
  Shape extents;
  for (const std::int64_t axis : axes)
    extents.push_back(x.shape()[normalize_axis("tensordot", axis, x.shape().size())]);
  return extents;
}

}  // namespace

Array tensordot(const Array& a, const Array& b, int count) {
  if (count < 0 || count > a.ndim() || count > b.ndim()) {
    throw ShapeError(text("tensordot: shapes {} and {} cannot be summed over {} axes", to_string(a.shape()),
                          to_string(b.shape()), count));
  }
  return tensordot(a, b, consecutive(-count, count), consecutive(0, count));
}

Array tensordot(const Array& a, const Array& b, const Shape& a_axes, const Shape& b_axes) {
  const Shape rows = reduced_shape(a.shape(), axis_mask("tensordot", a_axes, a.shape().size()), false);
  const Shape columns = reduced_shape(b.shape(), axis_mask("tensordot", b_axes, b.shape().size()), false);
  const Shape summed = extents_of(a, a_axes);
  if (summed != extents_of(b, b_axes)) {
    throw ShapeError(text("tensordot: axes {} of shape {} do not match axes {} of shape {}",
                          to_string(a_axes), to_string(a.shape()), to_string(b_axes), to_string(b.shape())));
  }
  const Array left = moveaxis(a, a_axes, consecutive(static_cast<std::int64_t>(rows.size()), summed.size()));
  const Array right = moveaxis(b, b_axes, consecutive(0, summed.size()));
  return reshape(matmul(reshape(left, {element_count(rows), element_count(summed)}),
                        reshape(right, {element_count(summed), element_count(columns)})),
                 joined(rows, columns));
}

Array vecdot(const Array& a, const Array& b, int axis) {
  if (a.shape()[normalize_axis("vecdot", axis, a.shape().size())] !=
      b.shape()[normalize_axis("vecdot", axis, b.shape().size())]) {
    throw ShapeError(text("vecdot: shapes {} and {} differ along axis {}, which does not broadcast",
                          to_string(a.shape()), to_string(b.shape()), axis));
  }
  return sum(conj(moveaxis(a, axis, -1)) * moveaxis(b, axis, -1), -1, false,
             result_type(a.dtype(), b.dtype()));
}

Array kron(const Array& a, const Array& b) {
  const std::size_t rank = std::max(a.shape().size(), b.shape().size());
  const Shape blocks = joined(Shape::filled(rank - a.shape().size(), 1), a.shape());
  const Shape block = joined(Shape::filled(rank - b.shape().size(), 1), b.shape());
  Shape left;
  Shape right;
  Shape shape;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    left = joined(std::move(left), {blocks[axis], 1});
    right = joined(std::move(right), {1, block[axis]});
    shape.push_back(checked_count("kron", {blocks[axis], block[axis]}));
  }
  return reshape(reshape(a, left) * reshape(b, right), shape);
}

}  // namespace ambidex
