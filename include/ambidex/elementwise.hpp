// Element-wise functions and operators. Names, broadcasting, promotion and special cases follow the
// Python array API standard, and NumPy 2 where it is silent. docs/arrays.md gives the error bounds.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "ambidex/array.hpp"

namespace ambidex {

/// Converts each element. Floating values round towards zero and saturate in an integer type, where NaN
/// becomes 0; integers wrap. Complex to real throws DTypeError: say `real(x)` or `abs(x)`.
Array astype(Array x, DType dtype);

// Arithmetic. Integers wrap on overflow, and an integer divided by zero with `floor_divide` or `remainder`
// gives 0.
Array add(Operand a, Operand b);
Array subtract(Operand a, Operand b);
Array multiply(Operand a, Operand b);
Array divide(Operand a, Operand b);
Array floor_divide(Operand a, Operand b);
Array remainder(Operand a, Operand b);
Array fmod(Operand a, Operand b);  ///< The remainder with the sign of `a`.
Array gcd(Operand a, Operand b);
Array lcm(Operand a, Operand b);
Array pow(Operand base, Operand exponent);
Array fma(Operand a, Operand b, Operand c);  ///< a·b + c, rounded once.
Array negative(Operand x);
Array positive(Operand x);
Array abs(Operand x);
Array sign(Operand x);
Array square(Operand x);
Array reciprocal(Operand x);
Array sqrt(Operand x);
Array rsqrt(Operand x);  ///< 1 / sqrt(x).
Array cbrt(Operand x);
Array hypot(Operand a, Operand b);
Array minimum(Operand a, Operand b);
Array maximum(Operand a, Operand b);
Array fmin(Operand a, Operand b);  ///< `minimum`, with NaN treated as absent.
Array fmax(Operand a, Operand b);
Array heaviside(Operand x, Operand at_zero);
Array clip(Operand x, std::optional<Operand> min, std::optional<Operand> max);

// Rounding and floating-point parts.
Array ceil(Operand x);
Array floor(Operand x);
Array trunc(Operand x);
Array round(Operand x);  ///< Halves go to the even neighbour.
Array copysign(Operand magnitude, Operand sign);
Array nextafter(Operand from, Operand towards);
Array ldexp(Operand x, Operand exponent);  ///< x · 2^exponent, for an integer exponent.
Array signbit(Operand x);
Array isfinite(Operand x);
Array isinf(Operand x);
Array isnan(Operand x);

/// x = mantissa · 2^exponent, where the mantissa's magnitude is from 0.5 to below 1. Zero, Inf and NaN are
/// their own mantissas.
struct Frexp {
  Array mantissa;
  Array exponent;  ///< int32.
};
Frexp frexp(Operand x);

/// Whether |a - b| <= atol + rtol |b|. An infinity is close only to itself.
Array isclose(Operand a, Operand b, Operand rtol = 1e-5, Operand atol = 1e-8, bool equal_nan = false);

// Exponentials and special functions.
Array exp(Operand x);
Array exp2(Operand x);
Array expm1(Operand x);
Array log(Operand x);
Array log1p(Operand x);
Array log2(Operand x);
Array log10(Operand x);
Array logaddexp(Operand a, Operand b);
Array logaddexp2(Operand a, Operand b);
Array erf(Operand x);
Array erfc(Operand x);
Array gamma(Operand x);
Array lgamma(Operand x);
Array sinc(Operand x);  ///< sin(πx) / (πx).

// Trigonometric and hyperbolic functions.
Array sin(Operand x);
Array cos(Operand x);
Array tan(Operand x);
Array asin(Operand x);
Array acos(Operand x);
Array atan(Operand x);
Array atan2(Operand y, Operand x);
Array sinh(Operand x);
Array cosh(Operand x);
Array tanh(Operand x);
Array asinh(Operand x);
Array acosh(Operand x);
Array atanh(Operand x);

// Complex parts.
Array real(Operand x);
Array imag(Operand x);
Array conj(Operand x);
Array angle(Operand x);
Array make_complex(Operand real_part, Operand imaginary_part);

// Comparisons and logic.
Array equal(Operand a, Operand b);
Array not_equal(Operand a, Operand b);
Array less(Operand a, Operand b);
Array less_equal(Operand a, Operand b);
Array greater(Operand a, Operand b);
Array greater_equal(Operand a, Operand b);
Array logical_and(Operand a, Operand b);
Array logical_or(Operand a, Operand b);
Array logical_xor(Operand a, Operand b);
Array logical_not(Operand x);
Array where(Operand condition, Operand if_true, Operand if_false);

// Bits. Shifting by the width or more, or by a negative count, shifts every bit out.
Array bitwise_and(Operand a, Operand b);
Array bitwise_or(Operand a, Operand b);
Array bitwise_xor(Operand a, Operand b);
Array bitwise_invert(Operand x);
Array bitwise_count(Operand x);  ///< The bits that are set in the absolute value, as uint8.
Array bitwise_left_shift(Operand x, Operand count);
Array bitwise_right_shift(Operand x, Operand count);

Array operator+(Operand x);
Array operator-(Operand x);
Array operator~(Operand x);
Array operator!(Operand x);
Array operator+(Operand a, Operand b);
Array operator-(Operand a, Operand b);
Array operator*(Operand a, Operand b);  ///< Element by element; `matmul` is the matrix product.
Array operator/(Operand a, Operand b);
Array operator%(Operand a, Operand b);  ///< `remainder`: it has the sign of `b`.
Array operator&(Operand a, Operand b);
Array operator|(Operand a, Operand b);
Array operator^(Operand a, Operand b);
Array operator==(Operand a, Operand b);
Array operator!=(Operand a, Operand b);
Array operator<(Operand a, Operand b);
Array operator<=(Operand a, Operand b);
Array operator>(Operand a, Operand b);
Array operator>=(Operand a, Operand b);

/// Gives `target` the values of `result`, as a compound assignment does: the shape must be the same, and
/// the type is kept, so `result` may be wider but not of a higher kind (floating into integer, say).
Array& assign(Array& target, Array result);

Array& operator+=(Array& a, Operand b);
Array& operator-=(Array& a, Operand b);
Array& operator*=(Array& a, Operand b);
Array& operator/=(Array& a, Operand b);
Array& operator%=(Array& a, Operand b);
Array& operator&=(Array& a, Operand b);
Array& operator|=(Array& a, Operand b);
Array& operator^=(Array& a, Operand b);

/// One of the functions above that take one, two or three operands, for front ends to enumerate.
struct ElementwiseFunction {
  std::string_view name;
  std::string_view summary;
  int arity;
  /// Consumes `arity` operands.
  Array (*call)(std::span<Operand> operands);
};

std::span<const ElementwiseFunction> elementwise_functions();

}  // namespace ambidex
