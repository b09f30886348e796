// Sums of products over chosen axes.
#pragma once

#include "ambidex/array.hpp"

namespace ambidex {

/// Sums products over the last `count` axes of `a` and the first `count` of `b`.
Array tensordot(const Array& a, const Array& b, int count = 2);

/// Sums products over each axis `a_axes[i]` of `a` and `b_axes[i]` of `b`. The result has the other axes of
/// `a`, then those of `b`.
Array tensordot(const Array& a, const Array& b, const Shape& a_axes, const Shape& b_axes);

/// The sum of `conj(a) * b` along `axis` of each. The other axes broadcast.
Array vecdot(const Array& a, const Array& b, int axis = -1);

}  // namespace ambidex
