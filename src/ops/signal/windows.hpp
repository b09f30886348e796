// The windows that a filter passes over, as views.
#pragma once

#include "ambidex/signal.hpp"
#include "backend/signals.hpp"
#include "engine/graph/node.hpp"

namespace ambidex::ops {

using backend::Correlation;
using backend::Sweep;

/// The sweeps of windows of `size` over the last two axes of `shape`. Throws unless at least one fits.
std::array<Sweep, 2> checked_sweeps(std::string_view operation, const Shape& shape, signal::Pair size,
                                    signal::Pair stride, signal::Pair padding);

/// Throws ShapeError unless `gradient` has the shape of the result that it is said to belong to.
void require_gradient_shape(std::string_view operation, const Array& gradient, const Shape& shape);

/// (..., rows, columns) as (..., output rows, output columns, tap rows, tap columns), for sweeps that stay
/// within it. `before` is ignored.
engine::Layout window_layout(const engine::Layout& layout, const Sweep& rows, const Sweep& columns);

/// The same view of `x`, or of a copy with zeros round it where the sweeps pass its edges. Work on it fuses.
Array windows(const Array& x, const Sweep& rows, const Sweep& columns);

/// `x` as data that no other code can change, since work on borrowed memory is not fused.
Array settled(const Array& x);

}  // namespace ambidex::ops
