// Arithmetic on shapes, strides and axes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ambidex/shape.hpp"

namespace ambidex {
inline namespace base {

/// A set of axes: bit `i` stands for axis `i`.
using AxisMask = std::uint64_t;

constexpr AxisMask axis_bit(std::size_t axis) { return AxisMask{1} << axis; }
constexpr bool has_axis(AxisMask mask, std::size_t axis) { return (mask & axis_bit(axis)) != 0; }

constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return divide_up(a, b) * b; }

/// The number of elements of a shape that is known to be valid.
inline std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

/// The number of elements. Throws ShapeError for a negative extent, or a count whose bytes could overflow.
std::int64_t checked_count(std::string_view operation, const Shape& shape);

Strides row_major_strides(const Shape& shape);

/// Strides without gaps, where `order` lists the axes from the slowest to the fastest.
Strides strides_in_order(const Shape& shape, const Shape& order);

/// The axes from the largest stride to the smallest. Ties keep their order.
Shape axes_by_stride(const Strides& strides);

bool is_row_major(const Shape& shape, const Strides& strides);

/// Whether the elements fill one block of memory, in some order of the axes, with positive strides.
bool is_dense(const Shape& shape, const Strides& strides);

/// False when the strides prove that no two elements share an address.
bool may_overlap_itself(const Shape& shape, const Strides& strides);

/// The lowest offset that a non-empty layout reaches, and one past the highest.
struct OffsetRange {
  std::int64_t begin = 0;
  std::int64_t end = 1;
};
OffsetRange offset_range(const Shape& shape, const Strides& strides);

Shape broadcast(std::string_view operation, const Shape& a, const Shape& b);
bool broadcasts_to(const Shape& from, const Shape& to);

/// The strides with which a layout repeats itself to fill `rank` dimensions.
Strides broadcast_strides(const Shape& shape, const Strides& strides, std::size_t rank);

/// Strides under which the same memory has shape `to`, if there are any.
std::optional<Strides> reshaped_strides(const Shape& from, const Strides& strides, const Shape& to);

/// `axis` counted from the front. Throws AxisError when it is out of range.
std::size_t normalize_axis(std::string_view operation, std::int64_t axis, std::size_t rank);

/// Throws AxisError when an axis is out of range or repeated.
AxisMask axis_mask(std::string_view operation, const Axes& axes, std::size_t rank);

/// `shape` without the axes of `mask`, or with extent 1 along them.
Shape reduced_shape(const Shape& shape, AxisMask mask, bool keepdims);

/// The number of elements that a reduction over `mask` combines into each result.
std::int64_t reduced_count(const Shape& shape, AxisMask mask);

/// All but the last `count` entries.
Shape drop_last(Shape shape, std::size_t count);

/// `front` followed by `back`.
Shape joined(Shape front, const Shape& back);

}  // namespace base
}  // namespace ambidex
