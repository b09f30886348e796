#include "base/shapes.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "ambidex/error.hpp"
#include "base/text.hpp"

namespace ambidex {

void Shape::make_room() {
  if (size_ == max_ndim) throw ShapeError(text("an array can have at most {} dimensions", max_ndim));
  if (spilled_ != nullptr) return;
  spilled_ = new std::int64_t[max_ndim];
  std::copy_n(local_, local_capacity, spilled_);
}

std::string to_string(const Shape& shape) {
  std::string result = "(";
  for (std::size_t i = 0; i < shape.size(); ++i) result += text("{}{}", i == 0 ? "" : ", ", shape[i]);
  return result + (shape.size() == 1 ? ",)" : ")");
}

inline namespace base {

std::int64_t checked_count(std::string_view operation, const Shape& shape) {
  // Leaves room for the widest element, and for a sum of two byte counts.
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max() / 32;
  std::int64_t nonzero_product = 1;
  bool empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) throw ShapeError(text("{}: shape {} has a negative extent", operation, to_string(shape)));
    empty = empty || extent == 0;
    if (__builtin_mul_overflow(nonzero_product, std::max<std::int64_t>(extent, 1), &nonzero_product) ||
        nonzero_product > most) {
      throw ShapeError(text("{}: shape {} has more than {} elements", operation, to_string(shape), most));
    }
  }
  return empty ? 0 : nonzero_product;
}

Strides row_major_strides(const Shape& shape) {
  Strides strides = shape;
  std::int64_t step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = step;
    step *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

Strides strides_in_order(const Shape& shape, const Shape& order) {
  Strides strides = shape;
  std::int64_t step = 1;
  for (std::size_t i = order.size(); i-- > 0;) {
    strides[order[i]] = step;
    step *= std::max<std::int64_t>(shape[order[i]], 1);
  }
  return strides;
}

Shape axes_by_stride(const Strides& strides) {
  Shape order;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    std::size_t place = axis;
    while (place > 0 && std::abs(strides[order[place - 1]]) < std::abs(strides[axis])) --place;
    order.insert(place, static_cast<std::int64_t>(axis));
  }
  return order;
}

bool is_row_major(const Shape& shape, const Strides& strides) {
  std::int64_t step = 1;
  bool in_order = true;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    in_order = in_order && (shape[axis] == 1 || strides[axis] == step);
    step *= shape[axis];
  }
  return in_order || step == 0;
}

bool is_dense(const Shape& shape, const Strides& strides) {
  if (is_row_major(shape, strides)) return true;
  const Strides packed = strides_in_order(shape, axes_by_stride(strides));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && strides[axis] != packed[axis]) return false;
  }
  return true;
}

bool may_overlap_itself(const Shape& shape, const Strides& strides) {
  if (is_row_major(shape, strides)) return false;
  const Shape order = axes_by_stride(strides);
  std::int64_t reach = 0;
  for (std::size_t i = order.size(); i-- > 0;) {
    if (shape[order[i]] == 1) continue;
    if (std::abs(strides[order[i]]) <= reach) return true;
    reach += std::abs(strides[order[i]]) * (shape[order[i]] - 1);
  }
  return false;
}

OffsetRange offset_range(const Shape& shape, const Strides& strides) {
  OffsetRange range;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? range.begin : range.end) += strides[axis] * (shape[axis] - 1);
  }
  return range;
}

Shape broadcast(std::string_view operation, const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  const std::size_t skipped = result.size() - shorter.size();
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& extent = result[skipped + i];
    if (extent == 1) {
      extent = shorter[i];
    } else if (shorter[i] != 1 && shorter[i] != extent) {
      throw ShapeError(
          text("{}: shapes {} and {} do not broadcast. Counting from the last axis, extents must "
               "be equal or 1",
               operation, to_string(a), to_string(b)));
    }
  }
  return result;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  if (from.size() > to.size()) return false;
  return std::equal(from.begin(), from.end(), to.end() - from.size(),
                    [](std::int64_t own, std::int64_t wanted) { return own == 1 || own == wanted; });
}

Strides broadcast_strides(const Shape& shape, const Strides& strides, std::size_t rank) {
  Strides result = Shape::filled(rank - shape.size(), 0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    result.push_back(shape[axis] == 1 ? 0 : strides[axis]);
  }
  return result;
}

std::optional<Strides> reshaped_strides(const Shape& from, const Strides& strides, const Shape& to) {
  if (is_row_major(from, strides)) return row_major_strides(to);
  // From the fastest axis outwards, each new axis takes its extent out of a run of evenly spaced elements,
  // which may be lengthened by the next old axis if that continues the spacing.
  Strides result = to;
  std::size_t old_axis = from.size();
  std::int64_t run = 1;
  std::int64_t step = 1;
  for (std::size_t axis = to.size(); axis-- > 0;) {
    while (run % to[axis] != 0) {
      --old_axis;
      if (from[old_axis] == 1) continue;
      if (run == 1) step = strides[old_axis];
      if (strides[old_axis] != step * run) return std::nullopt;
      run *= from[old_axis];
    }
    result[axis] = step;
    step *= to[axis];
    run /= to[axis];
  }
  return result;
}

std::size_t normalize_axis(std::string_view operation, std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) {
    throw AxisError(text("{}: axis {} is out of range for an array of {} dimensions", operation, axis, rank));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

AxisMask axis_mask(std::string_view operation, const Axes& axes, std::size_t rank) {
  const std::optional<Shape>& list = axes.list();
  if (!list) return rank == max_ndim ? ~AxisMask{0} : axis_bit(rank) - 1;
  AxisMask mask = 0;
  for (const std::int64_t given : *list) {
    const std::size_t axis = normalize_axis(operation, given, rank);
    if (has_axis(mask, axis)) {
      throw AxisError(text("{}: axis {} appears twice in {}", operation, axis, to_string(*list)));
    }
    mask |= axis_bit(axis);
  }
  return mask;
}

Shape reduced_shape(const Shape& shape, AxisMask mask, bool keepdims) {
  Shape result;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!has_axis(mask, axis)) {
      result.push_back(shape[axis]);
    } else if (keepdims) {
      result.push_back(1);
    }
  }
  return result;
}

std::int64_t reduced_count(const Shape& shape, AxisMask mask) {
  return element_count(reduced_shape(shape, ~mask, false));
}

Shape drop_last(Shape shape, std::size_t count) {
  while (count-- > 0) shape.pop_back();
  return shape;
}

Shape joined(Shape front, const Shape& back) {
  for (const std::int64_t value : back) front.push_back(value);
  return front;
}

}  // namespace base
}  // namespace ambidex
