// The exponential of a vector, inline. A call to SLEEF reloads its constants for every vector, and handles
// overflow and underflow in each, which takes over twice as long. This file is read once for each target.
#if defined(AMBIDEX_CPU_SIMD_EXP_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef AMBIDEX_CPU_SIMD_EXP_INL_HPP
#undef AMBIDEX_CPU_SIMD_EXP_INL_HPP
#else
#define AMBIDEX_CPU_SIMD_EXP_INL_HPP
#endif

#include <hwy/highway.h>

#include <array>
#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {

/// Up to this magnitude, the exponential is a normal number.
template <class T>
inline constexpr T exp_reach = sizeof(T) == 4 ? 87 : 708;

/// 1/2!, 1/3!, and so on, until the next term of the series is a tenth of a unit in the last place.
template <class T>
inline constexpr auto exp_series = [] {
  std::array<T, sizeof(T) == 4 ? 6 : 12> terms = {};
  double factorial = 1;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    factorial *= static_cast<double>(i + 2);
    terms[i] = static_cast<T>(1 / factorial);
  }
  return terms;
}();

/// e^x = 2^n · e^r, where n is whole and |r| ≤ ln(2) / 2. This returns e^r - 1, and leaves in `scale` what
/// multiplies a number by 2^n when it is added to its bits.
template <class Vector, class Bits>
HWY_INLINE Vector reduced_expm1(Vector x, Bits& scale) {
  namespace hn = hwy::HWY_NAMESPACE;
  using T = hn::TFromV<Vector>;
  const hn::DFromV<Vector> tag;
  const hn::RebindToUnsigned<decltype(tag)> bits;
  constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  constexpr T ln2 = std::numbers::ln2_v<T>;
  constexpr T ln2_rest =
      sizeof(T) == 4 ? static_cast<T>(std::numbers::ln2 - ln2) : static_cast<T>(2.3190468138462996e-17);

  // Adding this rounds to a whole number, and leaves it in the lowest bits.
  const Vector rounder = hn::Set(tag, T(1.5) * T(1ULL << fraction_bits));
  const Vector shifted = hn::MulAdd(x, hn::Set(tag, std::numbers::log2e_v<T>), rounder);
  const Vector n = hn::Sub(shifted, rounder);
  const Vector r = hn::NegMulAdd(n, hn::Set(tag, ln2_rest), hn::NegMulAdd(n, hn::Set(tag, ln2), x));

  // Two terms at a time, which halves the chain of dependent steps.
  const Vector square = hn::Mul(r, r);
  const auto& terms = exp_series<T>;
  Vector sum = hn::MulAdd(r, hn::Set(tag, terms.back()), hn::Set(tag, terms[terms.size() - 2]));
  for (std::size_t i = terms.size() - 2; i > 0; i -= 2) {
    sum = hn::MulAdd(sum, square, hn::MulAdd(r, hn::Set(tag, terms[i - 1]), hn::Set(tag, terms[i - 2])));
  }
  scale = hn::ShiftLeft<fraction_bits>(hn::BitCast(bits, shifted));
  return hn::MulAdd(sum, square, r);
}

/// Within 1.1 ULP for |x| ≤ `exp_reach`, given FMA.
template <class Vector>
HWY_INLINE Vector exp_within_reach(Vector x) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::DFromV<Vector> tag;
  const hn::RebindToUnsigned<decltype(tag)> bits;
  auto scale = hn::Zero(bits);
  const Vector power = hn::Add(reduced_expm1(x, scale), hn::Set(tag, 1));
  return hn::BitCast(tag, hn::Add(hn::BitCast(bits, power), scale));
}

/// tanh |x| = m / (m + 2), where m = e^(2|x|) - 1. The last step takes out the rounding errors of that sum
/// and quotient.
template <class Vector>
HWY_INLINE Vector tanh_by_exp(Vector x) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::DFromV<Vector> tag;
  const hn::RebindToUnsigned<decltype(tag)> bits;
  const Vector one = hn::Set(tag, 1);
  const Vector two = hn::Set(tag, 2);
  const Vector saturated = hn::Set(tag, 20);  // Here the result rounds to 1.
  const Vector size = hn::IfThenElse(hn::Gt(hn::Abs(x), saturated), saturated, hn::Abs(x));
  auto scale = hn::Zero(bits);
  const Vector excess = reduced_expm1(hn::Add(size, size), scale);
  const Vector power = hn::BitCast(tag, hn::Add(hn::BitCast(bits, one), scale));
  const Vector m = hn::MulAdd(excess, power, hn::Sub(power, one));
  const Vector divisor = hn::Add(m, two);
  const Vector lost = hn::Add(hn::Sub(hn::Max(m, two), divisor), hn::Min(m, two));
  const Vector reciprocal = hn::Div(one, divisor);
  const Vector quotient = hn::Mul(m, reciprocal);
  const Vector rest = hn::NegMulAdd(quotient, lost, hn::NegMulAdd(quotient, divisor, m));
  return hn::CopySign(hn::MulAdd(rest, reciprocal, quotient), x);
}

}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
