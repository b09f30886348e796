// Numbers with the digits of a double and no practical limit to their range.
#pragma once

#ifndef __CUDACC_RTC__
#include "base/scalar/cast.hpp"
#endif

// For the paths that ordinary values never take. Copies of them would make kernels slow to compile.
#if defined(__CUDACC_RTC__)
#define AMBIDEX_SCALAR_RARE __device__ __noinline__
#elif defined(__CUDACC__)
#define AMBIDEX_SCALAR_RARE __host__ __device__ __noinline__ inline
#else
#define AMBIDEX_SCALAR_RARE __attribute__((noinline)) inline
#endif

namespace ambidex::scalar {

/// fraction · 2^exponent. The fraction may be any double, and is rescaled only when it would leave its range,
/// so ordinary values keep the exponent 0 and cost one comparison more than doubles. Inf and NaN always have
/// the exponent 0.
struct Wide {
  double fraction;
  long long exponent;
};

/// The exponent that its bits hold, which for zero and subnormal numbers is one below the least.
AMBIDEX_SCALAR int stored_exponent(double x) {
  using Layout = Format<double>;
  return static_cast<int>(bit_cast<Layout::Bits>(x) >> Layout::fraction_bits & 0x7ff) - Layout::bias;
}

AMBIDEX_SCALAR bool is_normal(double x) { return (abs(x) >= 0x1p-1022) & isfinite(x); }

/// The same number with a fraction of magnitude from 1 to below 2, unless it is zero or not finite.
AMBIDEX_SCALAR Wide normalised(Wide x) {
  using Layout = Format<double>;
  if (x.fraction == 0 || !isfinite(x.fraction)) return {x.fraction, 0};
  if (abs(x.fraction) < 0x1p-1022) x = {x.fraction * 0x1p64, x.exponent - 64};
  const auto bits = bit_cast<Layout::Bits>(x.fraction);
  const long long shift = stored_exponent(x.fraction);
  return {bit_cast<double>(bits - (static_cast<Layout::Bits>(shift) << Layout::fraction_bits)),
          x.exponent + shift};
}

AMBIDEX_SCALAR_RARE Wide add_rescaled(Wide a, Wide b) {
  const double sum = a.fraction + b.fraction;
  if (!isfinite(a.fraction) || !isfinite(b.fraction)) return {sum, 0};
  if (a.fraction == 0 || b.fraction == 0) return {sum, a.fraction == 0 ? b.exponent : a.exponent};
  a = normalised(a);
  b = normalised(b);
  const Wide larger = a.exponent < b.exponent ? b : a;
  const Wide smaller = a.exponent < b.exponent ? a : b;
  const long long gap = larger.exponent - smaller.exponent;
  if (gap > 64) return larger;
  return {larger.fraction + smaller.fraction * power_of_two<double>(-static_cast<int>(gap)), larger.exponent};
}

AMBIDEX_SCALAR Wide add(Wide a, Wide b) {
  const double sum = a.fraction + b.fraction;
  return a.exponent == b.exponent && isfinite(sum) ? Wide{sum, a.exponent} : add_rescaled(a, b);
}

AMBIDEX_SCALAR_RARE Wide multiply_rescaled(Wide a, Wide b) {
  a = normalised(a);
  b = normalised(b);
  return normalised({a.fraction * b.fraction, a.exponent + b.exponent});
}

AMBIDEX_SCALAR Wide multiply(Wide a, Wide b) {
  const double product = a.fraction * b.fraction;
  return is_normal(product) ? Wide{product, a.exponent + b.exponent} : multiply_rescaled(a, b);
}

/// The nearest double.
AMBIDEX_SCALAR_RARE double rounded(Wide x) {
  x = normalised(x);
  return scalb(x.fraction, static_cast<double>(x.exponent));
}

/// By a count.
AMBIDEX_SCALAR Wide divide(Wide x, double count) {
  if (x.exponent != 0) x = multiply_rescaled(x, {1, 0});
  return {x.fraction / count, x.exponent};
}

AMBIDEX_SCALAR_RARE Wide sqrt(Wide x) {
  x = normalised(x);
  return {sqrt((x.exponent & 1) != 0 ? 2 * x.fraction : x.fraction), x.exponent >> 1};
}

AMBIDEX_SCALAR Complex<Wide> add(Complex<Wide> a, Complex<Wide> b) {
  return {add(a.re, b.re), add(a.im, b.im)};
}

AMBIDEX_SCALAR Complex<Wide> multiply(Complex<Wide> a, Complex<Wide> b) {
  return {add(multiply(a.re, b.re), multiply({-a.im.fraction, a.im.exponent}, b.im)),
          add(multiply(a.re, b.im), multiply(a.im, b.re))};
}

/// Whether it is zero or not finite, which every floating type holds exactly.
AMBIDEX_SCALAR bool is_special(double x) { return x == 0 || !isfinite(x); }
AMBIDEX_SCALAR bool is_special(Wide x) { return is_special(x.fraction); }
template <class T>
AMBIDEX_SCALAR bool is_special(Complex<T> z) {
  return is_special(z.re) && is_special(z.im);
}

AMBIDEX_SCALAR bool has_nan(double x) { return isnan(x); }
AMBIDEX_SCALAR bool has_nan(Wide x) { return isnan(x.fraction); }
template <class T>
AMBIDEX_SCALAR bool has_nan(Complex<T> z) {
  return has_nan(z.re) || has_nan(z.im);
}

/// `cast`, to and from wide numbers too.
template <class To, class From>
AMBIDEX_SCALAR To convert(From x) {
  if constexpr (same<To, From>) {
    return x;
  } else if constexpr (is_complex_number<To> && is_complex_number<From>) {
    return {convert<decltype(To::re)>(x.re), convert<decltype(To::re)>(x.im)};
  } else if constexpr (is_complex_number<To>) {
    return {convert<decltype(To::re)>(x), {}};
  } else if constexpr (same<To, Wide>) {
    return {static_cast<double>(x), 0};
  } else if constexpr (same<From, Wide>) {
    // Processors are slow to underflow, and a long product can do so at every step.
    constexpr int vanishing = -Format<To>::bias - Format<To>::fraction_bits - 1;
    if (stored_exponent(x.fraction) + x.exponent < vanishing) return signbit(x.fraction) ? -To(0) : To(0);
    return static_cast<To>(x.exponent == 0 ? x.fraction : rounded(x));
  } else {
    return cast<To>(x);
  }
}

}  // namespace ambidex::scalar
