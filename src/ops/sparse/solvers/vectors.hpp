// The work on vectors that the solvers share. It is all recorded, and so runs on either device.
#pragma once

#include <complex>
#include <string_view>

#include "ambidex/sparse_linalg.hpp"

namespace ambidex::ops {

using Coefficient = std::complex<double>;

/// The sum of conj(a) b.
Coefficient inner_product(const Array& a, const Array& b);

/// The 2-norm, which overflows or underflows only if it is itself beyond float64. It stores `x` if that is
/// pending.
double length_of(const Array& x);

/// `factor * x` in the type of `x`. For a real one the factor must be real.
Array times(Coefficient factor, const Array& x);

/// `x / divisor`, for a positive divisor that may lie outside the range of the type.
Array divided(const Array& x, double divisor);

/// x · 2^exponent.
Array shifted(const Array& x, int exponent);

/// An operator's result in the type in which the solver `operation` works.
Array as_working(std::string_view operation, const Array& y, DType dtype);

/// A vector or one column of `length` finite elements, as a vector of `dtype`. Messages call it `role`.
Array checked_vector(std::string_view operation, std::string_view role, const Array& given,
                     std::int64_t length, DType dtype);

/// Throws NotFinite, with the place of the first NaN or Inf.
void require_finite_values(std::string_view operation, std::string_view role, const Array& x);
void require_finite_entries(std::string_view operation, const sparse::CsrArray& a);

void require_square_shape(std::string_view operation, const Shape& shape);
/// Throws unless the matrix is square, and `b` is finite and has its rows.
void require_system(std::string_view operation, const Shape& shape, const Array& b);
void require_not_negative(std::string_view operation, std::string_view name, double value);

/// The vectors of a Krylov basis, as the rows of one matrix, so that a product serves them all.
class KrylovBasis {
 public:
  KrylovBasis(std::int64_t capacity, std::int64_t length, DType dtype);

  /// Writes a vector, or the rows of a matrix from that one on.
  void set(std::int64_t row, const Array& vectors);
  Array rows(std::int64_t begin, std::int64_t end) const { return rows_[Slice{begin, end}]; }

  /// The inner products of the first `count` vectors with `w`.
  Array components(std::int64_t count, const Array& w) const;
  /// The sum of the first vectors, each times one of the `weights`.
  Array combination(const Array& weights) const;

 private:
  Array rows_;
};

}  // namespace ambidex::ops
