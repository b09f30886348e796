#include "ops/manipulation/padding.hpp"

#include <algorithm>
#include <vector>

#include "ambidex/creation.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/update.hpp"

namespace ambidex::ops {
namespace {

// Below this many elements, clearing them all takes less time than a launch for each margin.
constexpr std::int64_t least_for_margins = 1 << 20;

}  // namespace

Array embedded(const Array& x, const Shape& shape, const Shape& origin) {
  const std::int64_t size = checked_count("padding", shape);
  Shape first;
  Shape kept;
  std::vector<Index> part;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    first.push_back(std::clamp<std::int64_t>(origin[axis], 0, shape[axis]));
    kept.push_back(std::clamp(origin[axis] + x.shape()[axis], first[axis], shape[axis]) - first[axis]);
    part.emplace_back(Slice{first[axis] - origin[axis], first[axis] - origin[axis] + kept[axis]});
  }
  const Array nothing = zeros(shape, x.dtype());
  if (element_count(kept) == 0) return engine::packed_copy(nothing);
  const Array inside = kept == x.shape() ? x : x.get(part);
  if (kept == shape) return engine::packed_copy(inside);

  const engine::Lock lock;
  const bool by_margins = size >= least_for_margins;
  Array result = by_margins ? engine::blank_array(shape, x.dtype()) : engine::packed_copy(nothing);
  engine::Layout region = engine::node_of(result).layout;
  const auto clear = [&](std::size_t axis, std::int64_t begin, std::int64_t end) {
    engine::Layout margin = region;
    margin.shape[axis] = end - begin;
    margin.offset += begin * margin.strides[axis];
    if (by_margins && begin < end) engine::fill_region(result, margin, zeros({}, x.dtype()));
  };
  // The values go first, because the first write decides where the result lies.
  engine::Layout middle = {kept, region.strides};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) middle.offset += first[axis] * region.strides[axis];
  engine::fill_region(result, middle, inside);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    clear(axis, 0, first[axis]);
    clear(axis, first[axis] + kept[axis], shape[axis]);
    region.shape[axis] = kept[axis];
    region.offset += first[axis] * region.strides[axis];
  }
  return result;
}

}  // namespace ambidex::ops
