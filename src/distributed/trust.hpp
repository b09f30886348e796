// What surrounds a factorisation: checks of the input, scaling, the condition number, probes and the verdict.
// All but `attempt` and `deliver` runs within `collectively`.
#pragma once

#include <string_view>

#include "base/function_ref.hpp"
#include "distributed/layout.hpp"

namespace ambidex::distributed {

/// LAPACK's tests allow a residual this many times what rounding explains.
inline constexpr double lapack_ratio = 30;

struct Problem {
  std::string_view name;
  const Matrix& a;
  const Matrix* b = nullptr;

  const Grid& grid() const { return a.grid(); }
  /// The type in which it is solved.
  DType dtype() const;
  /// The result's.
  Shape shape() const;
};

/// Checks the shapes, and runs `work` collectively unless the result is empty. Throws its errors.
Outcome solve_problem(const Problem& problem, bool must_be_square, FunctionRef<Outcome()> work);

/// The outcome of `solve`, with a status in place of an error about the numbers.
Outcome attempt(const Problem& problem, const std::function<Outcome(const Problem&)>& solve);

/// The value, after the warning if there is one.
Matrix deliver(Outcome outcome);

/// Throws NotFinite, with the position of the first NaN or Inf.
void require_finite(std::string_view operation, const Matrix& x, std::string_view noun);

/// The first position at which a vector is zero.
std::optional<std::int64_t> first_zero(const Grid& grid, const Array& pivots);

/// A matrix with powers of two for its rows and columns, which scale it exactly. Their exponents have shapes
/// (m, 1) and (1, n), or are single numbers.
struct Scaled {
  /// As pending work, which is never stored.
  Matrix operator()() const;

  Matrix original;
  Array rows;
  Array columns;
};

/// `x` in that type, after `rows`, with the largest magnitude of each column between 1 and 2.
Scaled scale_columns(const Matrix& x, DType dtype, const Array& rows);
/// The same for each row, with the columns as they are.
Scaled scale_rows(const Matrix& x, DType dtype);

/// The product of a matrix, or of its conjugate transpose, with a vector that all ranks have.
Array times(const Matrix& a, const Array& x, bool adjoint = false);

Matrix adjoint_of(const Matrix& x);

/// From the 1-norm of a matrix of that order, and a few solves with it or its conjugate transpose.
double estimate_rcond(const Problem& problem, std::int64_t order, double norm,
                      FunctionRef<Matrix(const Matrix& rhs, bool adjoint)> solve);

/// Whether the 1-norm of `residual` is within `roundoffs` unit roundoffs of `scale`. NaN is not.
bool is_small(const Grid& grid, const Array& residual, const Array& scale, double roundoffs);

/// The unscaled result, which must be finite, with the verdict on `rcond`.
Outcome conclude(const Problem& problem, const Scaled& result, double rcond);

/// Throws NumericalError for a method that should never fail its probe.
[[noreturn]] void refuse_residual(const Problem& problem);

}  // namespace ambidex::distributed
