// `cholesky`, of the matrix scaled to a diagonal near 1.
#include "ambidex/creation.hpp"
#include "ambidex/detail/for_distributed.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "distributed/collective.hpp"
#include "distributed/factors.hpp"
#include "distributed/trust.hpp"

namespace ambidex::distributed {
namespace {

using linalg::Triangle;

/// One triangle as pending work, with a real diagonal and zeros in the other triangle.
Matrix triangle_of(const Matrix& x, Triangle triangle = Triangle::lower) {
  const Array depth = (aligned_rows(x) - aligned_columns(x)) * (triangle == Triangle::lower ? 1 : -1);
  const Array elements = x.align(x);
  return x.with_aligned(where(depth > 0, elements, where(depth == 0, real(elements), 0)));
}

Outcome factor_lower(const Problem& problem, const Matrix& given) {
  const Grid& grid = problem.grid();
  const std::int64_t n = given.shape()[0];
  const Array sizes = detail::binary_exponents(real(diagonal(given)));
  const Array exponents = where(isfinite(sizes), -floor(sizes / 2), 0);
  const Scaled scaled = {given, expand_dims(exponents, 1), expand_dims(exponents, 0)};
  const auto lower = [&] { return triangle_of(scaled()); };
  // The whole matrix is the lower triangle and its adjoint, less the diagonal that both hold.
  const Array own_diagonal = diagonal(lower());
  const Array column_sums = sum(map(abs, lower()), 0);
  const double size = agreed(grid, ambidex::max(column_sums + sum(map(abs, lower()), 1) - abs(own_diagonal)));

  Cholesky factors(lower());
  if (factors.failed_minor() != 0) {
    throw NotPositiveDefinite(
        text("cholesky: the matrix is not positive definite: leading minor {} is not "
             "positive. Use LU, or add to the diagonal",
             factors.failed_minor()));
  }
  const double rcond =
      estimate_rcond(problem, n, size, [&](const Matrix& rhs, bool) { return factors.solve(rhs); });
  const Matrix factor = std::move(factors).factor();

  const Array v = detail::probe_vector(n, 0, given.dtype());
  Array residual = times(factor, times(factor, v, true)) + own_diagonal * v;
  for (const bool adjoint : {false, true}) residual -= times(lower(), v, adjoint);
  if (!is_small(grid, residual, size * ambidex::sum(abs(v)), lapack_ratio * static_cast<double>(n)))
    refuse_residual(problem);
  return conclude(problem, {factor, -scaled.rows, zeros_like(scaled.columns)}, rcond);
}

Outcome factor(const Problem& problem, Triangle triangle) {
  return solve_problem(problem, true, [&] {
    const Matrix a = astype(problem.a, problem.dtype());
    require_finite(problem.name, triangle_of(a, triangle), "matrix");
    if (triangle == Triangle::lower) return factor_lower(problem, a);
    Outcome outcome = factor_lower(problem, adjoint_of(a));
    outcome.value = adjoint_of(outcome.value);
    return outcome;
  });
}

}  // namespace

Matrix cholesky(const Matrix& a, Triangle triangle) { return deliver(factor({"cholesky", a}, triangle)); }

Outcome try_cholesky(const Matrix& a, Triangle triangle) {
  return attempt({"cholesky", a}, [&](const Problem& problem) { return factor(problem, triangle); });
}

}  // namespace ambidex::distributed
