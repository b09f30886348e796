// The element-wise steps of a variance.
//
// A sum of squares needs twice the exponent range of its terms. It is never negative, so it is stored packed:
// as itself while it is in range, and otherwise as minus its square root, which is scaled towards 1 by
// `root_unit`. A packed value below -1 thus stands for a huge sum, and one between -1 and 0 for a tiny sum.
#pragma once

#ifndef __CUDACC_RTC__
#include "base/scalar/complex.hpp"
#endif

namespace ambidex::scalar {

/// The root of the most terms that a sum can have.
inline constexpr float root_unit = 0x1p32F;

/// (a - b) / 2, which never overflows.
template <Float T>
AMBIDEX_SCALAR T half_difference(T a, T b) {
  return a * T(0.5) - b * T(0.5);
}
template <class T>
AMBIDEX_SCALAR Complex<T> half_difference(Complex<T> a, Complex<T> b) {
  return {half_difference(a.re, b.re), half_difference(a.im, b.im)};
}

/// Σd² - (Σd)² / count, packed, from the packed `squares` and the `total` of deviations d from a rounded
/// mean. This takes the mean's rounding error out again. When the deviations are all alike, what remains is
/// only the rounding of the two sums, and counts as 0.
template <Float T>
AMBIDEX_SCALAR T recentred(T squares, T total, T count) {
  const T rounding = power_of_two<T>(6 - Format<T>::fraction_bits);
  const bool is_root = squares < 0;
  const T scaled = total * (is_root ? (squares < -1 ? 1 / root_unit : root_unit) : 1);
  const T ratio = scaled / squares;
  const T share = ratio * (is_root ? ratio : scaled) / count;
  const T rest = isfinite(share) ? 1 - share : 1;
  const T kept = squares * (is_root ? sqrt(rest) : rest);
  return rest < rounding ? 0 : kept;
}

/// The packed `squares` over `divisor`.
template <Float T>
AMBIDEX_SCALAR T variance(T squares, T divisor) {
  const T root = squares * (squares < -1 ? root_unit : 1 / root_unit);
  return (squares < 0 ? root : squares) / divisor * (squares < 0 ? root : 1);
}

/// The square root of `variance`, even where that is out of range.
template <Float T>
AMBIDEX_SCALAR T standard_deviation(T squares, T divisor) {
  const bool is_large = abs(squares) > 1;
  const T unit = is_large ? root_unit : 1 / root_unit;
  const T inverse = is_large ? 1 / root_unit : root_unit;
  const T root = sqrt((squares < 0 ? 1 : squares * inverse * inverse) / divisor);
  return root * (squares < 0 ? -squares : 1) * unit;
}

}  // namespace ambidex::scalar
