// `inv` and `solve`: LU of the scaled matrix, and QR if the probe shows that its pivots grew too much.
#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/detail/for_distributed.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "base/scalar/elimination.hpp"
#include "base/text.hpp"
#include "distributed/collective.hpp"
#include "distributed/factors.hpp"
#include "distributed/trust.hpp"

namespace ambidex::distributed {
namespace {

Scaled equilibrate(const Problem& problem) {
  require_finite(problem.name, problem.a, "matrix");
  if (problem.b != nullptr) require_finite(problem.name, *problem.b, "right-hand side");
  return scale_columns(problem.a, problem.dtype(), scale_rows(problem.a, problem.dtype()).rows);
}

template <class Factors>
Factors nonsingular_factors(const Problem& problem, const Matrix& scaled) {
  Factors factors(scaled);
  if (const auto column = first_zero(problem.grid(), factors.pivots())) {
    throw SingularMatrix(
        text("{}: the matrix is singular: the pivot in column {} is exactly zero, so that "
             "column depends on those before it",
             problem.name, *column));
  }
  return factors;
}

bool has_small_left_residual(const Scaled& a, const Matrix& x, double norms) {
  const std::int64_t n = x.shape()[0];
  for (const int which : {0, 1}) {
    const Array v = detail::probe_vector(n, which, x.dtype());
    const Array residual = v - times(x, times(a(), v));
    if (!is_small(x.grid(), residual, asarray(norms), scalar::left_allowance * static_cast<double>(n)))
      return false;
  }
  return true;
}

Outcome invert(const Problem& problem) {
  const Scaled a = equilibrate(problem);
  const double size = norm(a(), linalg::Norm::one);
  Matrix x = nonsingular_factors<Lu>(problem, a()).inverse();
  double condition = size * norm(x, linalg::Norm::one);
  if (!has_small_left_residual(a, x, condition)) {
    // Solving for the rows of X is what keeps the left residual small.
    x = x.with_aligned(ambidex::astype(aligned_rows(x) == aligned_columns(x), x.dtype()));
    x = nonsingular_factors<Qr>(problem, adjoint_of(a())).solve(x, false);
    x = adjoint_of(x);
    condition = size * norm(x, linalg::Norm::one);
  }
  const Scaled inverse = {x, ambidex::transpose(a.columns), ambidex::transpose(a.rows)};
  return conclude(problem, inverse, std::isnan(condition) ? 0 : 1 / condition);
}

/// A mixture of many columns hides one that is wrong. A mixture of the rows gives a number for each column.
bool has_small_residual_in_each_column(const Scaled& a, double size, const Scaled& b, const Matrix& x) {
  const Array limits = sum(map(abs, x), 0) * (size * scalar::left_allowance * epsilon(x.dtype()) / 2);
  for (const int which : {0, 1}) {
    const Array v = detail::probe_vector(x.shape()[0], which, x.dtype());
    const Array image = times(x, times(a(), v, true), true);
    if (agreed(x.grid(), all(abs(times(b(), v, true) - image) <= limits)) == 0) return false;
  }
  return true;
}

bool has_small_residual(const Scaled& a, double size, const Scaled& b, const Matrix& x) {
  if (x.shape()[1] > 1 && !has_small_residual_in_each_column(a, size, b, x)) return false;
  const Array weights = detail::probe_vector(x.shape()[1], 0, x.dtype());
  const Array image = times(a(), times(x, weights));
  const Array residual = times(b(), weights) - image;
  return is_small(x.grid(), residual, size * sum(map(abs, x) * abs(weights)),
                  std::max<double>(scalar::solve_allowance, 2 * std::sqrt(x.shape()[0])));
}

Outcome solve_system(const Problem& problem) {
  const Scaled a = equilibrate(problem);
  const Scaled b = scale_columns(*problem.b, problem.dtype(), a.rows);
  const double size = norm(a(), linalg::Norm::one);
  const auto finish = [&](const auto& factors, const Matrix& x) {
    const auto solve = [&](const Matrix& rhs, bool adjoint) { return factors.solve(rhs, adjoint); };
    const double rcond = estimate_rcond(problem, x.shape()[0], size, solve);
    return conclude(problem, {x, ambidex::transpose(a.columns), -b.columns}, rcond);
  };
  {
    const Lu lu = nonsingular_factors<Lu>(problem, a());
    const Matrix x = lu.solve(b(), false);
    if (has_small_residual(a, size, b, x)) return finish(lu, x);
  }
  const Qr qr = nonsingular_factors<Qr>(problem, a());
  return finish(qr, qr.solve(b(), false));
}

Outcome inverse_or_solution(const Problem& problem) {
  return solve_problem(problem, true,
                       [&] { return problem.b != nullptr ? solve_system(problem) : invert(problem); });
}

}  // namespace

Matrix inv(const Matrix& a) { return deliver(inverse_or_solution({"inv", a})); }
Matrix solve(const Matrix& a, const Matrix& b) { return deliver(inverse_or_solution({"solve", a, &b})); }

Outcome try_inv(const Matrix& a) { return attempt({"inv", a}, inverse_or_solution); }
Outcome try_solve(const Matrix& a, const Matrix& b) { return attempt({"solve", a, &b}, inverse_or_solution); }

}  // namespace ambidex::distributed
