// Totals and extremes that skip NaN.
#include "ambidex/statistics.hpp"

#include <cmath>

#include "ambidex/elementwise.hpp"
#include "ambidex/reduction.hpp"
#include "base/shapes.hpp"
#include "base/text.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

Array without_nan(const Array& x, Scalar replacement) {
  return is_floating(x.dtype()) ? where(isnan(x), replacement, x) : x;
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

Array nansum(const Array& x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  return sum(without_nan(x, 0), axes, keepdims, dtype);
}

Array nanprod(const Array& x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  return prod(without_nan(x, 1), axes, keepdims, dtype);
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
