// Conversion between element types, defined for every value.
#pragma once

#ifndef __CUDACC_RTC__
#include "base/scalar/complex.hpp"
#endif

namespace ambidex::scalar {

/// Rounds towards zero and saturates; NaN becomes 0. C++ leaves those cases open, and processors differ.
template <Integer To, Float From>
AMBIDEX_SCALAR To saturate(From x) {
  constexpr int value_bits = 8 * sizeof(To) - (has_sign<To> ? 1 : 0);
  constexpr auto highest = static_cast<To>(~0ULL >> (64 - value_bits));
  constexpr auto lowest = static_cast<To>(~highest);
  const From beyond = power_of_two<From>(value_bits);
  const From raised = x > static_cast<From>(lowest) ? x : static_cast<From>(lowest);
  const From inside = x < beyond ? raised : From(0);
  return x >= beyond ? highest : static_cast<To>(inside);
}

template <class To, class From>
AMBIDEX_SCALAR To cast(From x) {
  if constexpr (is_complex_number<To> && is_complex_number<From>) {
    return {static_cast<decltype(To::re)>(x.re), static_cast<decltype(To::re)>(x.im)};
  } else if constexpr (is_complex_number<To>) {
    return {static_cast<decltype(To::re)>(x), 0};
  } else if constexpr (is_complex_number<From>) {
    return cast<To>(x.re);
  } else if constexpr (Integer<To> && Float<From>) {
    return saturate<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace ambidex::scalar
