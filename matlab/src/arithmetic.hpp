// Element-wise operations on two arrays, under MATLAB's rules for classes.
#pragma once

#include "call.hpp"

namespace ambidex::matlab {

/// The class of `a + b`.
DType arithmetic_type(DType a, DType b);

/// `max(a, b)` or `min(a, b)`, which skip NaN.
Value pairwise_extreme(const Value& a, const Value& b, bool largest);

}  // namespace ambidex::matlab
