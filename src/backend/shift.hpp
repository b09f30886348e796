// Reading an array from beyond its ends, which is how `roll`, `pad` and `concat` fuse into a kernel.
#pragma once

#include <cstdint>
#include <vector>

namespace ambidex::backend {

/// What lies beyond the ends: the other end, the nearest element, or zeros.
enum class Boundary : std::uint8_t { wrap, clamp, zero };

/// Index `i` of the loop reads index `first + i` of an axis that has `extent` elements.
struct AxisShift {
  std::int64_t first = 0;
  std::int64_t extent = 0;  ///< 0 for an axis that is read as it is.

  explicit operator bool() const { return extent != 0; }
};

/// An index wraps at most once, and the loop takes at least two steps along each shifted axis.
struct Shift {
  Boundary boundary = Boundary::wrap;
  std::vector<AxisShift> axes;  ///< One for each axis, or none if nothing is shifted.

  bool empty() const { return axes.empty(); }
};

}  // namespace ambidex::backend
