// The back ends' factorisations, on stacks of shape (count, n, n) and right-hand sides of (count, n, k).
#pragma once

#include <optional>
#include <string_view>

#include "ambidex/array.hpp"
#include "backend/calls.hpp"
#include "engine/job.hpp"

namespace ambidex::ops {

/// A stack as a back end sees it, where `site` keeps it.
backend::Matrices matrices_at(const engine::Site& site, const Array& stack);

/// The cost of `operations_per_cube` n³ real operations on each matrix of a stack.
engine::Work factorisation_work(const Array& stack, double operations_per_cube);

class Lu {
 public:
  Lu(std::string_view operation, const Array& stack);

  /// Solves with each matrix, or with a lone one for the whole stack of `sides`.
  Array solve(const Array& sides, backend::Transpose transpose = backend::Transpose::none) const;

  /// A lower bound on the 1-norm of each inverse, nearly always within a factor of 3. Its shape is (count, 1,
  /// 1).
  Array estimate_inverse_norms() const;

  /// (count, 1, 1): each matrix's first column with a zero pivot, counted from 1, or 0. It is -1 when the
  /// factors grew so much that a zero pivot proves nothing.
  Array zero_pivots() const;

 private:
  std::string_view operation_;
  Array factors_;
  Array pivots_;
  Array zero_pivots_;
};

/// The inverses, with no memory beside their own, or nothing if the back end declines.
std::optional<Array> invert_by_gauss_jordan(const Array& stack);

/// Solves by Householder QR, which is stable for every matrix, at twice the work of LU.
Array solve_by_qr(std::string_view operation, const Array& stack, const Array& sides);

/// The identity, once for each matrix of `stack`.
Array identities_like(const Array& stack);

}  // namespace ambidex::ops
