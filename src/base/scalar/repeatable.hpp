// Elementary functions built only from correctly rounded operations, so that every device gets the same bits.
// They are for random draws: good to a few units in the last place, and only within their stated ranges.
#pragma once

#ifndef __CUDACC_RTC__
#include "base/scalar/real.hpp"
#endif

namespace ambidex::scalar::repeatable {

inline constexpr double ln2 = 0.6931471805599453;
inline constexpr double pi = 3.141592653589793;

/// The coefficients of 2 atanh(s) / s, in powers of s².
struct AtanhSeries {
  static constexpr double at(int k) { return 2.0 / (2 * k + 1); }
};
/// Those of sin(π t / 2) / t, in powers of t².
struct SineSeries {
  static constexpr double at(int k) {
    return k == 0 ? pi / 2 : -at(k - 1) * (pi * pi / 4) / (2 * k * (2 * k + 1));
  }
};
struct ExpSeries {
  static constexpr double at(int k) { return k == 0 ? 1 : at(k - 1) / k; }
};

template <class Series, int Terms, int First = 0, Float T>
AMBIDEX_SCALAR T sum_series(T x) {
  constexpr auto coefficient = static_cast<T>(Series::at(First));
  if constexpr (First + 1 == Terms) {
    return coefficient;
  } else {
    return scalar::fma(sum_series<Series, Terms, First + 1>(x), x, coefficient);
  }
}

/// For a positive normal number, which it splits into a power of two and a factor from √½ to √2.
template <Float T>
AMBIDEX_SCALAR T log(T x) {
  using Bits = typename Format<T>::Bits;
  constexpr int fraction_bits = Format<T>::fraction_bits;
  const auto least_factor = bit_cast<Bits>(static_cast<T>(0.7071067811865476));
  const Bits shifted = bit_cast<Bits>(x) + (bit_cast<Bits>(T(1)) - least_factor);
  const auto exponent = static_cast<T>(static_cast<int>(shifted >> fraction_bits) - Format<T>::bias);
  const T factor = bit_cast<T>((shifted & ((Bits{1} << fraction_bits) - 1)) + least_factor);
  const T s = (factor - 1) / (factor + 1);
  constexpr int terms = sizeof(T) == 4 ? 5 : 10;
  return scalar::fma(exponent, static_cast<T>(ln2), s * sum_series<AtanhSeries, terms>(s * s));
}

/// For x above -1. Any other gives a meaningless number.
AMBIDEX_SCALAR double log1p(double x) {
  const double rounded = 1 + x;
  return repeatable::log(rounded) + (x - (rounded - 1)) / rounded;
}

/// For x of at most 0.
AMBIDEX_SCALAR double exp(double x) {
  constexpr double ln2_rest = 2.3190468138462996e-17;
  if (x < -750) return 0;
  const double twos = scalar::round(x * (1 / ln2));
  const double rest = scalar::fma(-twos, ln2_rest, scalar::fma(-twos, ln2, x));
  return scalar::scalb(sum_series<ExpSeries, 14>(rest), twos);
}

/// sin(π t / 2), for t from -1 to 1.
template <Float T>
AMBIDEX_SCALAR T sine_of_quarter_turns(T t) {
  constexpr int terms = sizeof(T) == 4 ? 7 : 11;
  return t * sum_series<SineSeries, terms>(t * t);
}

}  // namespace ambidex::scalar::repeatable
