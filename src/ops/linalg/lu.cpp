// The factors that `lu` hands out, with their verdict.
#include <array>
#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "engine/evaluate.hpp"
#include "ops/linalg/conditioning.hpp"
#include "ops/linalg/verdicts.hpp"
#include "ops/selection.hpp"

namespace ambidex::ops {
namespace {

/// The factors of T = A D, where D scales the columns by powers of two. That changes no step, whereas scaling
/// the rows, as `solve` does, would choose other pivots than every other library.
class PlainLu {
 public:
  explicit PlainLu(const Array& stack)
      : equilibrated_(stack),
        exponents_(
            engine::stored(usable(normalising_exponents(stack, zeros({}, real_type(stack.dtype())), 1)))),
        lu_("lu", scaled()),
        rows_(expand_dims(lu_.row_order(), 2)) {}

  linalg::Lu factors() const {
    const Array& packed = lu_.factors();
    const std::array<Array, 2> triangles = {lower(), triu(scale_by_power_of_two(packed, -exponents_))};
    engine::evaluate(triangles);
    return {squeeze(rows_, 2), triangles[0], triangles[1]};
  }

  Solution verdict(bool reports_rcond) const {
    const Array& packed = lu_.factors();
    const std::int64_t n = packed.shape()[1];
    const Array sizes = max(magnitude(packed), 1, true);
    const Array modest = all(is_modest(sizes, n), 2, true);
    const Array fits = all(isfinite(scale_by_power_of_two(sizes, -exponents_)), 2, true);
    const Array norms = one_norms(equilibrated_.scaled());
    const auto inverse = [&](const Array& sides, bool adjoint) { return solve_equilibrated(sides, adjoint); };
    const Invertible matrices = {packed.shape()[0], n, packed.dtype(), inverse};
    Solution solution;
    solution.zero_pivots = lu_.reported_zero_pivots();
    solution.all_ok = !reports_rcond && is_plainly_well_conditioned(matrices, norms,
                                                                    equilibrated_.finite & modest & fits &
                                                                        (solution.zero_pivots == 0));
    if (solution.all_ok) return solution;

    solution.rcond = 1 / (norms * estimate_inverse_norms(matrices));
    solution.rcond = where(isnan(solution.rcond), 0, solution.rcond);  // The solves overflowed.
    solution.zero_pivots = where(fits, solution.zero_pivots, 0);
    solution.status = judge(equilibrated_.finite, solution.zero_pivots, fits, solution.rcond);
    if (!all(modest).item<bool>()) {
      solution.status =
          where(fits & misses_matrix(), static_cast<int>(linalg::Status::unstable), solution.status);
    }
    engine::evaluate(std::array{solution.rcond, solution.status});
    solution.all_ok = !any(solution.status).item<bool>();
    return solution;
  }

 private:
  Array scaled() const {
    return where(equilibrated_.finite, scale_by_power_of_two(equilibrated_.original, exponents_), 0);
  }

  Array lower() const {
    const std::int64_t n = rows_.shape()[1];
    return where(eye(n, DType::boolean), 1, tril(lu_.factors()));
  }

  /// With S = R A C, S⁻¹ = C⁻¹ D T⁻¹ R⁻¹. A common power of two moves between the sides to keep T⁻¹'s input
  /// near 1.
  Array solve_equilibrated(const Array& sides, bool adjoint) const {
    const Array common = min(equilibrated_.rows, 1, true);
    const Array before = common - equilibrated_.rows;
    const Array after = matrix_transpose(exponents_ - equilibrated_.columns) - common;
    if (adjoint) {
      return scale_by_power_of_two(
          lu_.solve(scale_by_power_of_two(sides, after), backend::Transpose::conjugate), before);
    }
    const Array ordered = pick_along(engine::stored(scale_by_power_of_two(sides, before)), rows_, 1);
    const Array halfway = substitute("lu", lu_.factors(), {false, backend::Transpose::none, true}, ordered);
    return scale_by_power_of_two(substitute("lu", lu_.factors(), {true}, halfway), after);
  }

  /// LAPACK's test of the factors, which takes a whole product.
  Array misses_matrix() const {
    constexpr double allowed_ratio = 30;
    const Array target = pick_along(engine::stored(scaled()), rows_, 1);
    const double unit = static_cast<double>(rows_.shape()[1]) * epsilon(target.dtype()) / 2;
    return one_norms(matmul(lower(), triu(lu_.factors())) - target) >
           allowed_ratio * unit * one_norms(target);
  }

  ScaledMatrices equilibrated_;
  Array exponents_;  ///< (count, 1, n)
  Lu lu_;
  Array rows_;  ///< (count, n, 1)
};

std::pair<linalg::Lu, Solution> factors_and_verdict(const Problem& problem) {
  if (problem.matrices.size() == 0) {
    const Array none = zeros_like(problem.matrices);
    return {{zeros(drop_last(none.shape(), 1), DType::int64), none, none}, trivial_solution(problem)};
  }
  return on_one_device(checked_job(problem, factorisation_work(problem.matrices, 2.0 / 3)), [&] {
    const PlainLu lu(problem.matrices);
    return std::pair{lu.factors(), lu.verdict(problem.reports_rcond)};
  });
}

linalg::Lu unstacked_factors(const Problem& problem, const linalg::Lu& lu) {
  return {problem.unstacked(lu.rows), problem.unstacked(lu.lower), problem.unstacked(lu.upper)};
}

}  // namespace
}  // namespace ambidex::ops

namespace ambidex::linalg {

Lu lu(const Array& a) {
  const ops::Problem problem = ops::square_problem("lu", a);
  const auto [factors, verdict] = ops::factors_and_verdict(problem);
  ops::throw_or_warn(problem, verdict);
  return ops::unstacked_factors(problem, factors);
}

LuOutcome try_lu(const Array& a) {
  ops::Problem problem = ops::square_problem("lu", a);
  problem.reports_rcond = true;
  auto [factors, verdict] = ops::factors_and_verdict(problem);
  if (!verdict.all_ok) {
    const Array lost = verdict.status == static_cast<int>(Status::not_finite);
    factors.lower = where(lost, NAN, std::move(factors.lower));
    factors.upper = where(lost, NAN, std::move(factors.upper));
    verdict.rcond = where(verdict.status == static_cast<int>(Status::singular), 0,
                          where(verdict.status > static_cast<int>(Status::singular), NAN, verdict.rcond));
  }
  return {ops::unstacked_factors(problem, factors), problem.per_matrix(verdict.rcond),
          problem.per_matrix(verdict.status)};
}

}  // namespace ambidex::linalg
