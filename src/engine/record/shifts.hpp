// Recording shifted loads: arrays that are rolled or padded only within the kernels that read them.
#pragma once

#include <optional>

#include "engine/record/build.hpp"

namespace ambidex::engine {

/// The array of `shape` whose index `i` along each axis shows index `first + i` of `x`, which is not empty.
/// Gives nothing if a copy is better, as for tiny arrays, or if an index would wrap more than once.
std::optional<Array> shifted(const Array& x, const Shape& shape, const Shape& first,
                             backend::Boundary boundary);

/// The view of a pending shift as another one, if it only trims the axes a little.
std::optional<Array> slice_of_shift(const Node& node, Relayout change);

}  // namespace ambidex::engine
