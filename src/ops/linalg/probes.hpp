// Residuals along a few fixed, irregular vectors. At O(n²) they catch an elimination that went wrong although
// no pivot was zero. Stacks are (count, n, n), vectors (count, 1, n) and verdicts (count, 1, 1).
#pragma once

#include "ambidex/array.hpp"

namespace ambidex::ops {

/// Numbers from -1 to 1 without pattern, of shape (1, 1, n) and the same on every device.
Array probe_vector(std::int64_t n, int which, DType dtype);

/// Each matrix times its vector. Pending work in `stack` is fused, not stored.
Array times_vector(Array stack, Array vectors);

/// Whether `residuals` is larger than `allowance` unit roundoffs times `scale`, or is not a number.
Array exceeds(const Array& residuals, const Array& scale, double allowance);

}  // namespace ambidex::ops
