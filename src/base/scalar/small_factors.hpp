// What the two devices' kernels for small Cholesky factors and determinants must agree on.
#pragma once

#include "base/scalar/elimination.hpp"

namespace ambidex::scalar {

template <class T>
AMBIDEX_SCALAR T conjugated(T x) {
  if constexpr (is_complex_number<T>) {
    return conj(x);
  } else {
    return x;
  }
}

template <class T>
AMBIDEX_SCALAR RealOf<T> squared_modulus(T x) {
  return cast<RealOf<T>>(times(x, conjugated(x)));
}

/// Whether a positive definite matrix is clear of ill-conditioning, as far as one entry of its diagonal and
/// the same entry of its inverse's can tell. Once the diagonal is scaled to between 1 and 4, no entry exceeds
/// 4, and none of the inverse exceeds the largest product of such a pair.
template <Float T>
AMBIDEX_SCALAR bool is_well_conditioned(T diagonal, T inverse_diagonal, int n) {
  return is_moderate(diagonal) &&
         diagonal * inverse_diagonal * static_cast<T>(8 * n * n) * unit_roundoff<T>() <= 1;
}

/// The entries of a scaled matrix are below 2, and ordinary elimination keeps them far below this many times
/// its order.
inline constexpr int growth_allowance = 16;

/// A product of moderate numbers, whose exponent is kept apart so that it cannot overflow.
template <class T>
struct LongProduct {
  T fraction;
  int exponent;
};

template <class T>
AMBIDEX_SCALAR LongProduct<T> extended(LongProduct<T> product, T factor) {
  using Real = RealOf<T>;
  const T value = times(product.fraction, factor);
  const auto bits = bit_cast<typename Format<Real>::Bits>(scaling_size(value));
  const int exponent = static_cast<int>(bits >> Format<Real>::fraction_bits) - Format<Real>::bias;
  const int bounded = exponent > -Format<Real>::bias && exponent < Format<Real>::bias ? exponent : 0;
  return {scaled(value, power_of_two<Real>(-bounded)), product.exponent + bounded};
}

/// Writes the product whole, or in two parts if there is a place for its exponent.
template <class T>
AMBIDEX_SCALAR void store(LongProduct<T> product, T* fractions, RealOf<T>* exponents, long long index) {
  fractions[index] =
      exponents != nullptr ? product.fraction : scalb(product.fraction, cast<T>(product.exponent));
  if (exponents != nullptr) exponents[index] = static_cast<RealOf<T>>(product.exponent);
}

}  // namespace ambidex::scalar
