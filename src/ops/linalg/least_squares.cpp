// Least squares. The columns of A are scaled by powers of two, T = A C, and T y = b is solved by QR. Only a
// matrix that is wide, or whose R may be singular, goes on to singular values.
#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/sorting.hpp"
#include "base/notify.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/indexing/selection.hpp"
#include "ops/linalg/conditioning.hpp"
#include "ops/linalg/singular.hpp"
#include "ops/linalg/verdicts.hpp"

namespace ambidex::ops {
namespace {

/// Scaled systems T y = b. T may have been reduced to its R, and b with it.
struct ScaledSystems {
  Array matrices;
  Array rhs;
  Array exponents;   ///< (count, n, 1): those of C, which are Inf for a column of zeros.
  Array tolerances;  ///< (count, 1)
};

struct Fit {
  Array solution;  ///< y
  Array rank;      ///< (count, 1, 1)
  bool is_shortest = true;
};

/// The y with Vᴴ y = z for which x = C y is shortest, where only the `kept` columns of V count. With
/// C⁻¹ V = Q R, that x is Q R⁻ᴴ z. Householder's method bears rows of very different sizes best when the
/// largest come first.
Array shortest_unscaled(const Array& v, const Array& z, const Array& kept, const Array& exponents) {
  const std::int64_t n = v.shape()[1];
  const std::int64_t p = v.shape()[2];
  const Array weights =
      scale_by_power_of_two(ones({}, exponents.dtype()), usable(min(exponents, 1, true)) - exponents);
  const Array order = argsort(exponents, 1);
  const Householder qr("lstsq", pick_along(engine::stored(v * weights), order, 1));
  const Array r = where(matrix_transpose(kept), qr.r(p), eye(p, v.dtype()));
  const Array w = where(kept, substitute("lstsq", r, {true, backend::Transpose::conjugate}, z), 0);
  const Array x = qr.apply(concat({w, zeros({z.shape()[0], n - p, z.shape()[2]}, z.dtype())}, 1), false);
  return pick_along(x, argsort(order, 1), 1) * weights;
}

Fit fit_by_singular_values(const ScaledSystems& systems) {
  const Array& t = systems.matrices;
  const auto [u, s, vh] = singular_parts("lstsq", t, Vectors::reduced);
  const Array kept = expand_dims(above_tolerance(s, systems.tolerances), 2);
  const Array v = adjoints(vh);
  const Array z = where(kept, matmul(adjoints(u), systems.rhs) / expand_dims(s, 2), 0);
  Fit fit = {where(isfinite(systems.exponents), matmul(v, z), 0), count_nonzero(kept, 1, true)};
  const Array unique = fit.rank == t.shape()[2];
  if (all(unique).item<bool>()) return fit;

  // That is the shortest y. When the columns' sizes differ hugely, rounding in V can make a long y look like
  // a short x, so the other one is taken only if it still solves the system.
  const Array other = shortest_unscaled(v, z, kept, systems.exponents);
  const auto length = [](const Array& columns) { return sum(abs(columns), 1, true); };
  const double eps = epsilon(t.dtype());
  const Array slack = 32 * expand_dims(maximum(systems.tolerances, static_cast<double>(t.shape()[2]) * eps) *
                                           s(whole, Slice{0, 1}),
                                       2);
  const Array holds = (length(matmul(t, other - fit.solution)) <= slack * length(other)) &
                      (length(other) * std::cbrt(eps) <= length(fit.solution));
  fit.is_shortest = all(unique | holds).item<bool>();
  fit.solution = where(holds & !unique, other, fit.solution);
  return fit;
}

Fit fit_by_qr(const ScaledSystems& systems) {
  const std::int64_t count = systems.matrices.shape()[0];
  const std::int64_t n = systems.matrices.shape()[2];
  const Householder qr("lstsq", systems.matrices);
  const Array reduced_rhs = qr.apply(systems.rhs, true)(whole, Slice{0, n});
  const auto inverse = [&](const Array& rhs, bool adjoint) {
    return substitute("lstsq", qr.factors(),
                      {true, adjoint ? backend::Transpose::conjugate : backend::Transpose::none}, rhs);
  };
  Fit fit = {inverse(reduced_rhs, false), full({count, 1, 1}, n)};
  // The 2-norm condition number is at most n times the 1-norm one, whose estimate may be 3 times too low.
  const Array conditions =
      one_norms(qr.r(n)) * estimate_inverse_norms({count, n, reduced_rhs.dtype(), inverse});
  const Array doubtful = !(conditions * (3 * n) * expand_dims(systems.tolerances, 2) < 1);
  if (!any(doubtful).item<bool>()) return fit;

  const Array chosen = true_positions(doubtful);
  const auto of_chosen = [&](const Array& stack) { return take_matrices(stack, chosen); };
  const Fit careful = fit_by_singular_values({engine::stored(of_chosen(qr.r(n))), of_chosen(reduced_rhs),
                                              of_chosen(systems.exponents), of_chosen(systems.tolerances)});
  const Array by_qr = engine::stored(of_chosen(fit.solution));
  fit.solution.set({chosen},
                   where((careful.rank == n) & all(isfinite(by_qr), {1, 2}, true), by_qr, careful.solution));
  fit.rank.set({chosen}, careful.rank);
  fit.is_shortest = careful.is_shortest;
  return fit;
}

/// The fit, with x in the place of y.
Fit fit_and_unscale(const Problem& problem, const GatheredRhs& gathered, const Array& tolerances) {
  const Array exponents = checked_exponents(problem, problem.matrices, 1);
  gathered.require_finite();
  // With no columns to solve for, the rank is still wanted.
  const std::int64_t width = gathered.stack().shape()[2];
  const Array rhs = width > 0 ? gathered.stack()
                              : zeros({exponents.shape()[0], problem.rows(), 1}, problem.matrices.dtype());
  const Array side_exponents =
      engine::stored(usable(normalising_exponents(rhs, zeros({}, exponents.dtype()), 1)));
  const ScaledSystems systems = {scale_by_power_of_two(problem.matrices, usable(exponents)),
                                 scale_by_power_of_two(rhs, side_exponents), matrix_transpose(exponents),
                                 tolerances};
  Fit fit = problem.rows() >= problem.columns() ? fit_by_qr(systems) : fit_by_singular_values(systems);
  fit.solution = engine::stored(scale_by_power_of_two(
      fit.solution, usable(systems.exponents) - side_exponents))(whole, whole, Slice{0, width});
  return fit;
}

}  // namespace
}  // namespace ambidex::ops

namespace ambidex::linalg {

Lstsq lstsq(const Array& a, const Array& b, std::optional<double> rtol) {
  const DType dtype = result_type(ops::working_type(a.dtype()), ops::working_type(b.dtype()));
  const ops::Problem problem = ops::matrix_problem("lstsq", a, dtype);
  const ops::GatheredRhs rhs(problem, b);
  const Array tolerances = ops::rank_tolerances(problem, rtol ? std::optional<Operand>(*rtol) : std::nullopt);
  ops::Fit fit = {zeros({problem.matrices.shape()[0], problem.columns(), rhs.stack().shape()[2]}, dtype),
                  zeros({1, 1, 1}, DType::int64)};
  if (a.size() > 0) {
    engine::Job job = problem.rows() >= problem.columns()
                          ? ops::checked_job(problem, ops::decomposition_work(problem.matrices, 2, 1))
                          : ops::singular_job(problem, ops::Vectors::reduced);
    job.promised_bytes = static_cast<double>(fit.solution.size() * itemsize(dtype));
    if (rhs.stack().size() > 0) job.reads.push_back(rhs.stack());
    fit = ops::on_one_device(job, [&] { return ops::fit_and_unscale(problem, rhs, tolerances); });
  } else {
    rhs.require_finite();
  }
  const Array solution = rhs.checked(fit.solution);
  if (!fit.is_shortest) {
    warn(Warning::Kind::ill_conditioned,
         "lstsq: many solutions fit, and the columns differ too much in size to tell which is shortest. This "
         "one is the shortest once the columns are scaled alike");
  }
  const Array squares = sum(square(abs(rhs.stack() - matmul(problem.matrices, fit.solution))), 1, true);
  return {solution, squeeze(rhs.scatter(squares), b.ndim() == 1 ? -1 : -2), problem.per_matrix(fit.rank)};
}

}  // namespace ambidex::linalg
