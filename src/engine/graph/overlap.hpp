// Whether two strided regions of one buffer meet.
#pragma once

#include "base/shapes.hpp"

namespace ambidex::engine {

/// A region of a loop nest: the offset of its first element, and its strides along the nest's axes.
struct Region {
  std::int64_t offset;
  const Strides& strides;
};

/// Whether a kernel over `shape` may read `source` while it writes `target`, in any order of the elements.
/// That is so if they are the same region, or provably have no element in common.
bool can_read_while_writing(const Shape& shape, const Region& source, const Region& target);

}  // namespace ambidex::engine
