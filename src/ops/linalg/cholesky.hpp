// The Cholesky factors of a stack, on the device that the caller has pinned.
#pragma once

#include "ops/linalg/solvers.hpp"

namespace ambidex::ops {

/// The factor of S = D A D, where the powers of two in D bring the diagonal between 1 and 4. It reads the
/// lower triangles.
class ScaledCholesky {
 public:
  ScaledCholesky(std::string_view operation, Array stack);

  /// Pending work for the factor of A.
  Array lower() const;
  /// Solves with A.
  Array solve(const Array& rhs) const;
  /// All but the value. Unless `reports_rcond` is set, `all_ok` may be all that it says.
  Solution verdict(bool reports_rcond) const;

  const Array& factors() const { return factors_; }

 private:
  Array scaled() const;
  Array solve_scaled(const Array& rhs) const;

  std::string_view operation_;
  Array original_;
  Array scales_;  ///< (count, n, 1)
  Array factors_;
  Array failed_minors_;
};

}  // namespace ambidex::ops
