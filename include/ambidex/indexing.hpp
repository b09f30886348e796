// Reading and adding by position. Negative positions count from the end, and any that is out of range throws
// IndexError.
#pragma once

#include <optional>
#include <vector>

#include "ambidex/array.hpp"

namespace ambidex {

/// The slices at `indices` along `axis`, or the elements at them in the flattened array.
Array take(const Array& x, const Array& indices, std::optional<int> axis = std::nullopt);

/// Picks from each run along `axis` by the matching run of `indices`, as `argsort` gives them. The other axes
/// broadcast.
Array take_along_axis(const Array& x, const Array& indices, int axis = -1);

/// For each axis, the positions of the elements that are not zero, in row-major order.
std::vector<Array> nonzero(const Array& x);

/// Adds `values`, broadcast, to the elements that `target.get(indices)` selects: as often as each is
/// selected, and in an order that does not vary from run to run.
void scatter_add(Array& target, const std::vector<Index>& indices, Operand values);

}  // namespace ambidex
