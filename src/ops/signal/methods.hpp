// The algorithms of convolution. Their arrays have the form's type, four axes and no empty one, and the
// device is pinned.
#pragma once

#include "ops/signal/windows.hpp"

namespace ambidex::ops {

/// By the back end's kernel, or nothing if that declines.
std::optional<Array> correlate_tiled(std::string_view operation, const Correlation& form, const Array& x,
                                     const Array& weights);

Array correlate_summed(const Correlation& form, const Array& x, const Array& weights);
Array weight_gradient_summed(const Correlation& form, const Array& x, const Array& gradient);

/// Leaves out the terms beyond the edges, where the others multiply by zero. That differs for NaN or Inf
/// weights.
Array correlate_within_edges(const Correlation& form, const Array& x, const Array& weights);

Array correlate_unrolled(const Correlation& form, const Array& x, const Array& weights);
Array weight_gradient_unrolled(const Correlation& form, const Array& x, const Array& gradient);

/// One NaN or Inf spoils a whole tile of the result.
Array correlate_spectral(const Correlation& form, const Array& x, const Array& weights);
Array weight_gradient_spectral(const Correlation& form, const Array& x, const Array& gradient);

/// The gradient of the results with zeros between its elements, where the form's strides skip.
Array spread_by_stride(const Correlation& form, const Array& gradient);

}  // namespace ambidex::ops
