// Variance, and the reductions that skip NaN.
#include "ambidex/statistics.hpp"

#include <cmath>

#include "ambidex/elementwise.hpp"
#include "ambidex/reduction.hpp"
#include "base/shapes.hpp"
#include "base/text.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

Array squared_size(const Array& x) {
  return is_complex(x.dtype()) ? square(real(x)) + square(imag(x)) : square(x);
}

Array without_nan(const Array& x, Scalar replacement) {
  return is_floating(x.dtype()) ? where(isnan(x), replacement, x) : x;
}

/// How many values are not NaN, less `correction`, as a divisor for sums of `x`: NaN unless it is positive.
Array divisor(const Array& x, const Axes& axes, bool keepdims, double correction) {
  const Array count = count_nonzero(!isnan(x), axes, keepdims) - correction;
  return astype(where(count > 0, count, NAN), real_type(x.dtype()));
}

using Reduction = Array (*)(Array, const Axes&, bool);

Array extreme_of_numbers(Reduction extreme, double neutral, const Array& x, const Axes& axes, bool keepdims) {
  Array result = extreme(without_nan(x, neutral), axes, keepdims);
  return is_floating(x.dtype()) ? where(all(isnan(x), axes, keepdims), NAN, std::move(result)) : result;
}

Array position_of(std::string_view operation, const Array& extreme, const Array& x, std::optional<int> axis,
                  bool keepdims) {
  if (any(isnan(extreme)).item<bool>()) {
    throw ValueError(text("{}: some run of shape {} holds only NaN, and has no extreme value", operation,
                          to_string(x.shape())));
  }
  return argmax(x == extreme, axis, keepdims);
}

}  // namespace

Array var(const Array& x, const Axes& axes, bool keepdims, double correction) {
  const auto count = static_cast<double>(reduced_count(x.shape(), axis_mask("var", axes, x.shape().size())));
  return sum(squared_size(x - mean(x, axes, true)), axes, keepdims) /
         (count > correction && count > 0 ? count - correction : NAN);
}

Array stddev(const Array& x, const Axes& axes, bool keepdims, double correction) {
  return sqrt(var(x, axes, keepdims, correction));
}

Array nansum(const Array& x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  return sum(without_nan(x, 0), axes, keepdims, dtype);
}

Array nanprod(const Array& x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  return prod(without_nan(x, 1), axes, keepdims, dtype);
}

Array nanmean(const Array& x, const Axes& axes, bool keepdims) {
  if (!is_floating(x.dtype())) return mean(x, axes, keepdims);
  return nansum(x, axes, keepdims) / divisor(x, axes, keepdims, 0);
}

Array nanvar(const Array& x, const Axes& axes, bool keepdims, double correction) {
  if (!is_floating(x.dtype())) return var(x, axes, keepdims, correction);
  return sum(where(isnan(x), 0, squared_size(x - nanmean(x, axes, true))), axes, keepdims) /
         divisor(x, axes, keepdims, correction);
}

Array nanstddev(const Array& x, const Axes& axes, bool keepdims, double correction) {
  return sqrt(nanvar(x, axes, keepdims, correction));
}

Array nanmin(const Array& x, const Axes& axes, bool keepdims) {
  return extreme_of_numbers(min, INFINITY, x, axes, keepdims);
}

Array nanmax(const Array& x, const Axes& axes, bool keepdims) {
  return extreme_of_numbers(max, -INFINITY, x, axes, keepdims);
}

Array nanargmin(const Array& x, std::optional<int> axis, bool keepdims) {
  return position_of("nanargmin", nanmin(x, axis ? Axes(*axis) : Axes(), true), x, axis, keepdims);
}

Array nanargmax(const Array& x, std::optional<int> axis, bool keepdims) {
  return position_of("nanargmax", nanmax(x, axis ? Axes(*axis) : Axes(), true), x, axis, keepdims);
}

}  // namespace ambidex
