// Transcendental functions of a complex number, with the special values and branch cuts of C's Annex G.
// All are computed in double precision. The inverse functions follow Kahan, "Branch Cuts for Complex
// Elementary Functions" (1987).
#pragma once

#ifndef __CUDACC_RTC__
#include "base/scalar/cast.hpp"
#endif

#ifdef __CUDACC_RTC__
#define AMBIDEX_LONG_SCALAR __device__ inline
#else
#define AMBIDEX_LONG_SCALAR inline
#endif

namespace ambidex::scalar {
namespace wide {

using Number = Complex<double>;

constexpr double ln2 = 0.6931471805599453;
constexpr double ln10 = 2.302585092994046;
constexpr double half_pi = 1.5707963267948966;
/// Above this, 1 is lost beside z², and the inverse functions become logarithms.
constexpr double asymptotic = 0x1p28;

AMBIDEX_SCALAR Number times_i(Number z) { return {-z.im, z.re}; }
AMBIDEX_SCALAR Number over_i(Number z) { return {z.im, -z.re}; }
AMBIDEX_SCALAR bool is_asymptotic(Number z) { return abs(z.re) > asymptotic || abs(z.im) > asymptotic; }

/// e^x · factor, which may be finite although e^x is not.
AMBIDEX_LONG_SCALAR double exp_times(double x, double factor) {
  if (x < 709) return scalar::exp(x) * factor;
  if (x > 1500) return factor * infinity<double>();
  const double near_limit = scalar::exp(700.0);
  if (x > 1400) return factor * near_limit * near_limit * scalar::exp(x - 1400);
  return factor * near_limit * scalar::exp(x - 700);
}

AMBIDEX_LONG_SCALAR Number exp(Number z) {
  if (z.im == 0) return {scalar::exp(z.re), z.im};
  if (isinf(z.re) && !isfinite(z.im)) return z.re < 0 ? Number{0, 0} : Number{z.re, not_a_number<double>()};
  return {exp_times(z.re, scalar::cos(z.im)), exp_times(z.re, scalar::sin(z.im))};
}

AMBIDEX_LONG_SCALAR Number expm1(Number z) {
  if (z.im == 0) return {scalar::expm1(z.re), z.im};
  const Number power = exp(z);
  if (!(abs(z.re) < 1)) return {power.re - 1, power.im};
  const double half_sine = scalar::sin(z.im / 2);
  return {scalar::expm1(z.re) * scalar::cos(z.im) - 2 * half_sine * half_sine, power.im};
}

/// a² + b² + c with the rounding errors of the squares and of the first sum put back.
AMBIDEX_LONG_SCALAR double squares_plus(double a, double b, double c) {
  const double aa = a * a;
  const double bb = b * b;
  const double first = c + aa;
  const double kept = first - c;
  const double lost = (c - (first - kept)) + (aa - kept);
  return (first + bb) + (lost + fma(a, a, -aa) + fma(b, b, -bb));
}

AMBIDEX_LONG_SCALAR Number log(Number z) {
  const double angle = atan2(z.im, z.re);
  const double larger = maximum(abs(z.re), abs(z.im));
  if (larger > 0.5 && larger < 2) {
    return {scalar::log1p(squares_plus(larger, minimum(abs(z.re), abs(z.im)), -1)) / 2, angle};
  }
  const double exponent = larger > 0x1p1000 ? -2 : (larger < 0x1p-1000 ? 60 : 0);
  return {scalar::log(abs(scalb(z, Number{exponent, 0}))) - exponent * ln2, angle};
}

AMBIDEX_LONG_SCALAR Number log1p(Number z) {
  if (!(abs(z.re) < 0.5 && abs(z.im) < 1)) return log({1 + z.re, z.im});
  if (z.im == 0) return {scalar::log1p(z.re), z.im};
  return {scalar::log1p(squares_plus(z.re, z.im, 2 * z.re)) / 2, atan2(z.im, 1 + z.re)};
}

AMBIDEX_LONG_SCALAR Number log2(Number z) {
  const Number natural = log(z);
  return {natural.re / ln2, natural.im / ln2};
}

AMBIDEX_LONG_SCALAR Number log10(Number z) {
  const Number natural = log(z);
  return {natural.re / ln10, natural.im / ln10};
}

AMBIDEX_LONG_SCALAR Number pow(Number base, Number exponent) {
  if (exponent.re == 0 && exponent.im == 0) return {1, 0};
  if (base.re == 0 && base.im == 0) {
    return exponent.re > 0 ? Number{0, 0} : Number{not_a_number<double>(), not_a_number<double>()};
  }
  if (exponent.im != 0 || exponent.re != trunc(exponent.re) || abs(exponent.re) >= 100) {
    return exp(multiply(exponent, log(base)));
  }
  // Whole powers by squaring stay exact where they can be, as in i² = −1.
  auto count = static_cast<unsigned>(abs(exponent.re));
  for (; count % 2 == 0; count /= 2) base = multiply(base, base);
  Number result = base;
  for (count /= 2; count > 0; count /= 2) {
    base = multiply(base, base);
    if (count % 2 == 1) result = multiply(result, base);
  }
  return exponent.re < 0 ? divide(Number{1, 0}, result) : result;
}

/// cosh(x) · factor and sinh(x) · factor, which may be finite although cosh(x) is not.
AMBIDEX_LONG_SCALAR double cosh_times(double x, double factor) {
  return abs(x) > 700 ? exp_times(abs(x) - 1, factor * 1.3591409142295225) : scalar::cosh(x) * factor;
}
AMBIDEX_LONG_SCALAR double sinh_times(double x, double factor) {
  return abs(x) > 700 ? cosh_times(x, x < 0 ? -factor : factor) : scalar::sinh(x) * factor;
}

AMBIDEX_LONG_SCALAR Number sinh(Number z) {
  if (z.im == 0) return {scalar::sinh(z.re), z.im};
  if (!isfinite(z.im) && (z.re == 0 || isinf(z.re))) return {z.re, not_a_number<double>()};
  return {sinh_times(z.re, scalar::cos(z.im)), cosh_times(z.re, scalar::sin(z.im))};
}

AMBIDEX_LONG_SCALAR Number cosh(Number z) {
  if (z.im == 0) return {scalar::cosh(z.re), copysign(1.0, z.re) * z.im};
  if (!isfinite(z.im) && z.re == 0) return {not_a_number<double>(), 0};
  if (!isfinite(z.im) && isinf(z.re)) return {infinity<double>(), not_a_number<double>()};
  return {cosh_times(z.re, scalar::cos(z.im)), sinh_times(z.re, scalar::sin(z.im))};
}

AMBIDEX_LONG_SCALAR Number tanh(Number z) {
  if (z.im == 0) return {scalar::tanh(z.re), z.im};
  if (!isfinite(z.im) && isinf(z.re)) return {copysign(1.0, z.re), copysign(0.0, z.im)};
  if (!isfinite(z.im) && z.re == 0) return {z.re, not_a_number<double>()};
  if (abs(z.re) > 22 && isfinite(z.im)) {
    const double decay = scalar::exp(-abs(z.re));
    return {copysign(1.0, z.re), 4 * scalar::sin(z.im) * scalar::cos(z.im) * decay * decay};
  }
  const double tangent = scalar::tan(z.im);
  const double secant_squared = 1 + tangent * tangent;
  const double sine = scalar::sinh(z.re);
  const double denominator = 1 + secant_squared * sine * sine;
  return {secant_squared * sqrt(1 + sine * sine) * sine / denominator, tangent / denominator};
}

AMBIDEX_LONG_SCALAR Number sin(Number z) { return over_i(sinh(times_i(z))); }
AMBIDEX_LONG_SCALAR Number cos(Number z) { return cosh(times_i(z)); }
AMBIDEX_LONG_SCALAR Number tan(Number z) { return over_i(tanh(times_i(z))); }

AMBIDEX_LONG_SCALAR Number asin(Number z) {
  if (is_asymptotic(z)) return {atan2(z.re, abs(z.im)), copysign(log(z).re + ln2, z.im)};
  if (z.re == 0) return {z.re, scalar::asinh(z.im)};
  const Number below = sqrt(Number{1 - z.re, -z.im});
  const Number above = sqrt(Number{1 + z.re, z.im});
  return {atan2(z.re, below.re * above.re - below.im * above.im),
          scalar::asinh(below.re * above.im - below.im * above.re)};
}

AMBIDEX_LONG_SCALAR Number acos(Number z) {
  if (is_asymptotic(z)) return {atan2(abs(z.im), z.re), -copysign(log(z).re + ln2, z.im)};
  if (z.re == 0) return {half_pi, -scalar::asinh(z.im)};
  const Number below = sqrt(Number{1 - z.re, -z.im});
  const Number above = sqrt(Number{1 + z.re, z.im});
  return {2 * atan2(below.re, above.re), scalar::asinh(above.re * below.im - above.im * below.re)};
}

AMBIDEX_LONG_SCALAR Number asinh(Number z) { return over_i(asin(times_i(z))); }

AMBIDEX_LONG_SCALAR Number acosh(Number z) {
  const Number angle = acos(z);
  return {abs(angle.im), copysign(angle.re, z.im)};
}

AMBIDEX_LONG_SCALAR Number atanh(Number z) {
  if (z.re == 0) return {z.re, scalar::atan(z.im)};
  if (is_asymptotic(z)) {
    const double angle = isnan(z.im) || (isnan(z.re) && !isinf(z.im)) ? not_a_number<double>() : half_pi;
    if (isinf(z)) return {copysign(0.0, z.re), copysign(angle, z.im)};
    const Number inverse = divide(Number{1, 0}, z);
    return {inverse.re, copysign(angle - abs(inverse.im), z.im)};
  }
  const double x = abs(z.re);
  const double y = abs(z.im);
  if (x == 1 && y < 0x1p-500) {
    return {copysign((ln2 - scalar::log(y)) / 2, z.re), copysign(y == 0 ? 0 : half_pi / 2, z.im)};
  }
  return {copysign(scalar::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, z.re),
          copysign(atan2(2 * y, 0 - squares_plus(maximum(x, y), minimum(x, y), -1)) / 2, z.im)};
}

AMBIDEX_LONG_SCALAR Number atan(Number z) { return over_i(atanh(times_i(z))); }

}  // namespace wide

#define AMBIDEX_THROUGH_DOUBLE(name)                                                           \
  template <class T, class... Others>                                                          \
  AMBIDEX_SCALAR Complex<T> name(Complex<T> z, Others... others) {                             \
    return cast<Complex<T>>(wide::name(cast<wide::Number>(z), cast<wide::Number>(others)...)); \
  }
AMBIDEX_THROUGH_DOUBLE(pow)
AMBIDEX_THROUGH_DOUBLE(exp)
AMBIDEX_THROUGH_DOUBLE(expm1)
AMBIDEX_THROUGH_DOUBLE(log)
AMBIDEX_THROUGH_DOUBLE(log1p)
AMBIDEX_THROUGH_DOUBLE(log2)
AMBIDEX_THROUGH_DOUBLE(log10)
AMBIDEX_THROUGH_DOUBLE(sin)
AMBIDEX_THROUGH_DOUBLE(cos)
AMBIDEX_THROUGH_DOUBLE(tan)
AMBIDEX_THROUGH_DOUBLE(asin)
AMBIDEX_THROUGH_DOUBLE(acos)
AMBIDEX_THROUGH_DOUBLE(atan)
AMBIDEX_THROUGH_DOUBLE(sinh)
AMBIDEX_THROUGH_DOUBLE(cosh)
AMBIDEX_THROUGH_DOUBLE(tanh)
AMBIDEX_THROUGH_DOUBLE(asinh)
AMBIDEX_THROUGH_DOUBLE(acosh)
AMBIDEX_THROUGH_DOUBLE(atanh)
#undef AMBIDEX_THROUGH_DOUBLE

}  // namespace ambidex::scalar
