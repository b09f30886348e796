// The list of element-wise functions that front ends enumerate.
#include <array>

#include "ambidex/elementwise.hpp"

namespace ambidex {
namespace {

template <class... Operands>
constexpr int arity_of(Array (* /*function*/)(Operands...)) {
  return sizeof...(Operands);
}

template <auto Function>
Array call_with(std::span<Operand> operands) {
  return [&]<std::size_t... Place>(std::index_sequence<Place...>) {
    return Function(std::move(operands[Place])...);
  }
  (std::make_index_sequence<arity_of(Function)>());
}

#define AMBIDEX_LISTED(name, summary) \
  ElementwiseFunction { #name, summary, arity_of(name), call_with < name> }

constexpr std::array functions = {
    AMBIDEX_LISTED(abs, "The absolute value."),
    AMBIDEX_LISTED(acos, "The inverse cosine."),
    AMBIDEX_LISTED(acosh, "The inverse hyperbolic cosine."),
    AMBIDEX_LISTED(add, "The sum."),
    AMBIDEX_LISTED(angle, "The angle of a complex number, from -pi to pi."),
    AMBIDEX_LISTED(asin, "The inverse sine."),
    AMBIDEX_LISTED(asinh, "The inverse hyperbolic sine."),
    AMBIDEX_LISTED(atan, "The inverse tangent."),
    AMBIDEX_LISTED(atan2, "The angle of the point (x2, x1), from -pi to pi."),
    AMBIDEX_LISTED(atanh, "The inverse hyperbolic tangent."),
    AMBIDEX_LISTED(bitwise_and, "The bits that are set in both."),
    AMBIDEX_LISTED(bitwise_count, "How many bits are set in the absolute value."),
    AMBIDEX_LISTED(bitwise_invert, "Every bit flipped."),
    AMBIDEX_LISTED(bitwise_left_shift, "The bits of x1, moved left by x2 places."),
    AMBIDEX_LISTED(bitwise_or, "The bits that are set in either."),
    AMBIDEX_LISTED(bitwise_right_shift, "The bits of x1, moved right by x2 places, with the sign kept."),
    AMBIDEX_LISTED(bitwise_xor, "The bits that are set in exactly one."),
    AMBIDEX_LISTED(cbrt, "The real cube root."),
    AMBIDEX_LISTED(ceil, "The nearest whole number that is not smaller."),
    AMBIDEX_LISTED(conj, "The complex conjugate."),
    AMBIDEX_LISTED(copysign, "The magnitude of x1 with the sign of x2."),
    AMBIDEX_LISTED(cos, "The cosine."),
    AMBIDEX_LISTED(cosh, "The hyperbolic cosine."),
    AMBIDEX_LISTED(divide, "The true quotient."),
    AMBIDEX_LISTED(equal, "Whether the two are equal."),
    AMBIDEX_LISTED(erf, "The error function."),
    AMBIDEX_LISTED(erfc, "1 - erf(x), accurate for large x."),
    AMBIDEX_LISTED(exp, "The exponential."),
    AMBIDEX_LISTED(exp2, "2 to the power x."),
    AMBIDEX_LISTED(expm1, "exp(x) - 1, accurate near zero."),
    AMBIDEX_LISTED(floor, "The nearest whole number that is not larger."),
    AMBIDEX_LISTED(floor_divide, "The quotient, rounded down."),
    AMBIDEX_LISTED(fma, "x1 * x2 + x3, rounded once."),
    AMBIDEX_LISTED(fmax, "The larger of the two, with NaN treated as absent."),
    AMBIDEX_LISTED(fmin, "The smaller of the two, with NaN treated as absent."),
    AMBIDEX_LISTED(fmod, "The remainder that has the sign of x1."),
    AMBIDEX_LISTED(gamma, "The gamma function."),
    AMBIDEX_LISTED(gcd, "The greatest common divisor."),
    AMBIDEX_LISTED(greater, "Whether x1 > x2."),
    AMBIDEX_LISTED(greater_equal, "Whether x1 >= x2."),
    AMBIDEX_LISTED(heaviside, "0 where x1 is negative, x2 where it is zero, and 1 where it is positive."),
    AMBIDEX_LISTED(hypot, "sqrt(x1**2 + x2**2), without overflow on the way."),
    AMBIDEX_LISTED(imag, "The imaginary part."),
    AMBIDEX_LISTED(isfinite, "Whether the value is neither infinite nor NaN."),
    AMBIDEX_LISTED(isinf, "Whether the value is infinite."),
    AMBIDEX_LISTED(isnan, "Whether the value is NaN."),
    AMBIDEX_LISTED(lcm, "The least common multiple."),
    AMBIDEX_LISTED(ldexp, "x1 times 2 to the integer power x2."),
    AMBIDEX_LISTED(less, "Whether x1 < x2."),
    AMBIDEX_LISTED(less_equal, "Whether x1 <= x2."),
    AMBIDEX_LISTED(lgamma, "The logarithm of the absolute value of the gamma function."),
    AMBIDEX_LISTED(log, "The natural logarithm."),
    AMBIDEX_LISTED(log10, "The logarithm to base 10."),
    AMBIDEX_LISTED(log1p, "log(1 + x), accurate near zero."),
    AMBIDEX_LISTED(log2, "The logarithm to base 2."),
    AMBIDEX_LISTED(logaddexp, "log(exp(x1) + exp(x2)), without overflow on the way."),
    AMBIDEX_LISTED(logaddexp2, "log2(2**x1 + 2**x2), without overflow on the way."),
    AMBIDEX_LISTED(logical_and, "Whether both are true."),
    AMBIDEX_LISTED(logical_not, "Whether the value is false."),
    AMBIDEX_LISTED(logical_or, "Whether either is true."),
    AMBIDEX_LISTED(logical_xor, "Whether exactly one is true."),
    AMBIDEX_LISTED(make_complex, "The number with real part x1 and imaginary part x2."),
    AMBIDEX_LISTED(maximum, "The larger of the two, or NaN if either is."),
    AMBIDEX_LISTED(minimum, "The smaller of the two, or NaN if either is."),
    AMBIDEX_LISTED(multiply, "The product."),
    AMBIDEX_LISTED(negative, "The value with the opposite sign."),
    AMBIDEX_LISTED(nextafter, "The next floating-point number after x1, towards x2."),
    AMBIDEX_LISTED(not_equal, "Whether the two differ."),
    AMBIDEX_LISTED(positive, "The value itself."),
    AMBIDEX_LISTED(pow, "x1 to the power x2."),
    AMBIDEX_LISTED(real, "The real part."),
    AMBIDEX_LISTED(reciprocal, "1 / x."),
    AMBIDEX_LISTED(remainder, "What floor_divide leaves over. It has the sign of x2."),
    AMBIDEX_LISTED(round, "The nearest whole number. Halves go to the even one."),
    AMBIDEX_LISTED(rsqrt, "1 / sqrt(x)."),
    AMBIDEX_LISTED(sign, "-1, 0 or 1, or x / abs(x) for a complex number."),
    AMBIDEX_LISTED(signbit, "Whether the sign bit is set."),
    AMBIDEX_LISTED(sin, "The sine."),
    AMBIDEX_LISTED(sinc, "sin(pi * x) / (pi * x), which is 1 at zero."),
    AMBIDEX_LISTED(sinh, "The hyperbolic sine."),
    AMBIDEX_LISTED(sqrt, "The square root."),
    AMBIDEX_LISTED(square, "x * x."),
    AMBIDEX_LISTED(subtract, "The difference."),
    AMBIDEX_LISTED(tan, "The tangent."),
    AMBIDEX_LISTED(tanh, "The hyperbolic tangent."),
    AMBIDEX_LISTED(trunc, "The value without its fraction."),
    AMBIDEX_LISTED(where, "x2 where x1 is true, and x3 elsewhere."),
};

}  // namespace

std::span<const ElementwiseFunction> elementwise_functions() { return functions; }

}  // namespace ambidex
