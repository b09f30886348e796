// Row and column scaling by powers of two, which is exact. It keeps elimination away from overflow and
// underflow, and makes the condition number speak of the problem rather than of its units.
#pragma once

#include <array>
#include <optional>

#include "ambidex/array.hpp"

namespace ambidex::ops {

/// Within a factor of √2 of the absolute value, and never overflowing.
Array magnitude(const Array& x);

/// `x` times 2 to the power `exponents`, which are whole numbers of its real type.
Array scale_by_power_of_two(Array x, Array exponents);

/// The exponents that bring the largest magnitude along `axes` of 2^`shift` x between 1 and 2, with those
/// axes kept. They are Inf for a line of zeros, and -Inf or NaN for one that is not finite.
Array normalising_exponents(const Array& x, const Array& shift, const Axes& axes);

/// `exponents`, with 0 for those that are not finite.
Array usable(const Array& exponents);

/// Powers of two that bring the `sizes` between 1 and 2, or as near as they can while their reciprocals are
/// normal numbers too. Multiplying by them is cheaper than `scale_by_power_of_two`.
Array normalising_factors(const Array& sizes);

/// A stack of square matrices, of shape (count, n, n), with the scaling S = R A C.
struct ScaledMatrices {
  explicit ScaledMatrices(Array stack);

  /// S as pending work. A matrix that is not finite is all zeros.
  Array scaled() const;
  /// C `inverse` R, which is A⁻¹ if that is S⁻¹.
  Array unscaled_inverse(Array inverse) const;

  Array original;
  Array finite;   ///< (count, 1, 1)
  Array rows;     ///< (count, n, 1): the exponents of R.
  Array columns;  ///< (count, 1, n): the exponents of C.

 private:
  /// Sets `columns` and `factors_` by multiplying, if that is both exact and cheaper.
  bool find_factors();

  /// The diagonals of R and C themselves, where multiplying by them is known to give the same bits.
  std::optional<std::array<Array, 2>> factors_;
};

/// The 1-norm of each matrix of a stack, of shape (count, 1, 1).
Array one_norms(Array stack);

}  // namespace ambidex::ops
