// Judging a result with plain loops in extended precision, which share no arithmetic with the library.
#pragma once

#include <string>

#include "ambidex/ambidex.hpp"

namespace ambidex::cli {

struct Verdict {
  std::string formula;
  double residual = 0;  ///< The formula's value, for the worst matrix of a batch.
  double ratio = 0;     ///< The residual over what rounding alone explains.

  /// LAPACK's own tests use this limit.
  static constexpr double limit = 30;
  bool passed() const { return ratio < limit; }
};

/// The first, unless it passes and the second does not.
inline Verdict worst_of(const Verdict& first, const Verdict& second) {
  return first.passed() && !second.passed() ? second : first;
}

Verdict check_sum(const Array& a, const Array& b, const Array& sum);
Verdict check_product(const Array& a, const Array& b, const Array& product);
Verdict check_solution(const Array& a, const Array& b, const Array& x);
Verdict check_inverse(const Array& a, const Array& x);
Verdict check_lu(const Array& a, const linalg::Lu& factors);
Verdict check_cholesky(const Array& a, const Array& factor, linalg::Triangle triangle);
Verdict check_qr(const Array& a, const linalg::Qr& factors);
Verdict check_svd(const Array& a, const linalg::Svd& factors);
Verdict check_eigenpairs(const Array& a, const Array& values, const Array& vectors);
/// Of the columns of `q`, which the formula calls `name`.
Verdict check_orthonormal(const Array& q, const std::string& name);
Verdict check_determinant(const Array& a, const Array& determinant);
Verdict check_log_determinant(const Array& a, const linalg::Slogdet& determinant);
Verdict check_least_squares(const Array& a, const Array& b, const Array& x);

}  // namespace ambidex::cli
