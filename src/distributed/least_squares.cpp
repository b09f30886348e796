// `lstsq`, by QR of the matrix with its columns scaled. A wide matrix has its rows scaled instead, which
// leaves the shortest solution as it is, and its adjoint is factored.
#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/detail/for_distributed.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "base/text.hpp"
#include "distributed/factors.hpp"
#include "distributed/trust.hpp"

namespace ambidex::distributed {
namespace {

/// The reciprocal condition number of R.
double require_full_rank(const Problem& problem, const Qr& qr) {
  const Shape& shape = problem.a.shape();
  const auto [order, longer] = std::minmax({shape[0], shape[1]});
  const auto solve = [&](const Matrix& rhs, bool adjoint) { return qr.solve_with_r(rhs, adjoint); };
  const double rcond =
      first_zero(problem.grid(), qr.pivots()) ? 0 : estimate_rcond(problem, order, qr.norm_of_r(), solve);
  // Rounding leaves a dependent column about this far from the span of the others.
  const double noise = 4 * std::sqrt(longer) * epsilon(problem.dtype());
  if (rcond > noise) return rcond;
  throw SingularMatrix(
      text("lstsq: the matrix of shape {} does not have full rank: rcond is {:.2g} after "
           "scaling, and rounding explains {:.2g}. Remove the dependent {}, or regularise",
           to_string(shape), rcond, noise, shape[0] < shape[1] ? "rows" : "columns"));
}

/// Whether the residual is orthogonal to the columns, along one mixture of the right-hand sides.
bool is_least_squares_fit(const Scaled& a, const Scaled& b, const Matrix& x) {
  const Array weights = detail::probe_vector(x.shape()[1], 0, x.dtype());
  const Array image = times(a(), times(x, weights));
  const Array slope = times(a(), times(b(), weights) - image, true);
  const Array size_of_b = sum(map(abs, b()));
  const double size_of_a = norm(a(), linalg::Norm::one);
  const Array size = size_of_b + size_of_a * sum(map(abs, x));
  const Shape& shape = a.original.shape();
  return is_small(x.grid(), slope, norm(a(), linalg::Norm::inf) * size,
                  lapack_ratio * static_cast<double>(std::max(shape[0], shape[1])));
}

Outcome fit(const Problem& problem) {
  return solve_problem(problem, false, [&] {
    require_finite(problem.name, problem.a, "matrix");
    require_finite(problem.name, *problem.b, "right-hand side");
    const DType dtype = problem.dtype();
    const bool is_wide = problem.a.shape()[0] < problem.a.shape()[1];
    const Scaled a = is_wide ? scale_rows(problem.a, dtype)
                             : scale_columns(problem.a, dtype, ambidex::zeros({1, 1}, real_type(dtype)));
    const Scaled b = scale_columns(*problem.b, dtype, a.rows);
    const Qr qr(is_wide ? adjoint_of(a()) : a());
    const double rcond = require_full_rank(problem, qr);
    const Matrix x = qr.solve(b(), is_wide);
    if (!is_least_squares_fit(a, b, x)) refuse_residual(problem);
    return conclude(problem, {x, ambidex::transpose(a.columns), -b.columns}, rcond);
  });
}

}  // namespace

Matrix lstsq(const Matrix& a, const Matrix& b) { return deliver(fit({"lstsq", a, &b})); }
Outcome try_lstsq(const Matrix& a, const Matrix& b) { return attempt({"lstsq", a, &b}, fit); }

}  // namespace ambidex::distributed
