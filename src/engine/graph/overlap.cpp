#include "engine/graph/overlap.hpp"

#include <cstdlib>

namespace ambidex::engine {
namespace {

/// The offsets that a region reaches along the axes whose strides `period` does not divide. A period of 0
/// divides none.
OffsetRange range_within(const Shape& shape, const Region& region, std::int64_t period) {
  OffsetRange range = {region.offset, region.offset + 1};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t stride = region.strides[axis];
    if (period == 0 || stride % period != 0)
      (stride < 0 ? range.begin : range.end) += stride * (shape[axis] - 1);
  }
  return range;
}

/// Two columns of a matrix, or the red and the black points of a grid, interleave without meeting. Their
/// offsets then differ modulo one of the strides.
bool are_apart_modulo(const Shape& shape, const Region& a, const Region& b, std::int64_t period) {
  const OffsetRange first = range_within(shape, a, period);
  const OffsetRange second = range_within(shape, b, period);
  if (period == 0) return first.end <= second.begin || second.end <= first.begin;
  const std::int64_t distance = ((second.begin - first.begin) % period + period) % period;
  return distance >= first.end - first.begin && distance + second.end - second.begin <= period;
}

}  // namespace

bool can_read_while_writing(const Shape& shape, const Region& source, const Region& target) {
  if (source.offset == target.offset && source.strides == target.strides) return true;
  if (are_apart_modulo(shape, source, target, 0)) return true;
  for (const std::int64_t stride : target.strides) {
    if (std::abs(stride) > 1 && are_apart_modulo(shape, source, target, std::abs(stride))) return true;
  }
  return false;
}

}  // namespace ambidex::engine
