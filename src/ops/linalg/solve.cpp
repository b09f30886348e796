// Linear systems: scale, factor, solve, and probe the residual.
#include <array>
#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/scalar/elimination.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/linalg/factors.hpp"
#include "ops/linalg/probes.hpp"
#include "ops/linalg/scaling.hpp"
#include "ops/linalg/solvers.hpp"

namespace ambidex::ops {
namespace {

/// The solution of the scaled system, with what is known of the matrices.
struct SolveAttempt {
  Array solution;
  Array norms;
  Array inverse_norms;
  Array zero_pivots;
  bool is_last_resort = false;
};

/// Probes one mixture of the columns. LAPACK accepts 30 u ‖S‖ ‖y‖, and sound residuals grow as √n.
Array fails_probe(const ScaledMatrices& matrices, const Array& norms, const Array& rhs,
                  const Array& solution) {
  const Array weights = probe_vector(rhs.shape()[2], 0, rhs.dtype());
  const Array mixed = times_vector(solution, weights);
  const Array size = sum(abs(solution) * abs(weights), {1, 2}, true);
  const double allowance =
      std::max<double>(scalar::solve_allowance, 2 * std::sqrt(static_cast<double>(rhs.shape()[1])));
  return exceeds(times_vector(rhs, weights) - times_vector(matrices.scaled(), mixed), norms * size,
                 allowance) |
         !isfinite(size);
}

Solution solve_stably(const Array& stack, const Array& given_rhs);

Solution solve_by(FunctionRef<SolveAttempt(const Array& rhs)> attempt, const ScaledMatrices& matrices,
                  const Array& given_rhs) {
  const Array exponents = normalising_exponents(given_rhs, matrices.rows, 1);
  const Array finite_input = matrices.finite & all(exponents > -INFINITY, 2, true);
  const Array side_exponents = usable(exponents);
  const Array rhs = scale_by_power_of_two(given_rhs, matrices.rows + side_exponents);
  const auto [scaled_solution, norms, inverse_norms, zero_pivots, is_last_resort] = attempt(rhs);
  Solution solution = {
      scale_by_power_of_two(scaled_solution, matrix_transpose(matrices.columns) - side_exponents),
      1 / (norms * inverse_norms),
      {},
      zero_pivots};
  solution.status =
      judge(finite_input, zero_pivots, all(isfinite(solution.value), {1, 2}, true), solution.rcond);
  const Array doubtful =
      finite_input &
      where(zero_pivots == 0, fails_probe(matrices, norms, rhs, scaled_solution), zero_pivots < 0);
  const Array trouble = any(doubtful | (solution.status != 0));
  engine::evaluate(std::array{solution.value, solution.rcond, solution.status, doubtful, trouble});
  solution.all_ok = !trouble.item<bool>();
  if (!solution.all_ok && !is_last_resort) {
    redo(solution, doubtful, [&](const Array& chosen) {
      return solve_stably(take_matrices(matrices.original, chosen), take_matrices(given_rhs, chosen));
    });
  }
  return solution;
}

Solution solve_stably(const Array& stack, const Array& given_rhs) {
  const ScaledMatrices matrices(stack);
  const auto by_qr = [&](const Array& rhs) {
    // Factors that spoiled the solution cannot be trusted for the condition number either.
    return SolveAttempt{solve_by_qr("solve", matrices.scaled(), rhs), one_norms(matrices.scaled()),
                        one_norms(solve_by_qr("solve", matrices.scaled(), identities_like(stack))),
                        zeros_like(matrices.finite, DType::int32), true};
  };
  return solve_by(by_qr, matrices, given_rhs);
}

}  // namespace

Solution solve_stack(const Array& stack, const Array& given_rhs) {
  const ScaledMatrices matrices(stack);
  const auto by_lu = [&](const Array& rhs) {
    const Lu lu("solve", matrices.scaled());
    return SolveAttempt{lu.solve(rhs), one_norms(matrices.scaled()), lu.estimate_inverse_norms(),
                        lu.zero_pivots()};
  };
  return solve_by(by_lu, matrices, given_rhs);
}

FactoredMatrices::FactoredMatrices(std::string_view operation, const Array& stack)
    : matrices(stack),
      lu(operation, matrices.scaled()),
      norms(engine::stored(one_norms(matrices.scaled()))),
      inverse_norms(engine::stored(lu.estimate_inverse_norms())),
      zero_pivots(lu.zero_pivots()) {}

Solution FactoredMatrices::solve(const Array& given_rhs) const {
  const auto by_lu = [&](const Array& rhs) {
    return SolveAttempt{lu.solve(rhs), norms, inverse_norms, zero_pivots};
  };
  return solve_by(by_lu, matrices, given_rhs);
}

}  // namespace ambidex::ops
