// Linear systems: scale, factor, solve, and probe the residual.
#include <array>
#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/scalar/elimination.hpp"
#include "engine/evaluate.hpp"
#include "ops/linalg/factors.hpp"
#include "ops/linalg/probes.hpp"
#include "ops/linalg/scaling.hpp"
#include "ops/linalg/solvers.hpp"

namespace ambidex::ops {
namespace {

enum class Method { lu, qr };

/// The solution of the scaled system, with what is known of the matrices.
struct Attempt {
  Array solution;
  Array inverse_norms;
  Array zero_pivots;
};

Attempt attempt(Method method, const ScaledMatrices& matrices, const Array& sides) {
  if (method == Method::qr) {
    // Factors that spoiled the solution cannot be trusted for the condition number either.
    return {solve_by_qr("solve", matrices.scaled(), sides),
            one_norms(solve_by_qr("solve", matrices.scaled(), identities_like(matrices.original))),
            zeros_like(matrices.finite, DType::int32)};
  }
  const Lu lu("solve", matrices.scaled());
  return {lu.solve(sides), lu.estimate_inverse_norms(), lu.zero_pivots()};
}

/// Probes one mixture of the columns. LAPACK accepts 30 u ‖S‖ ‖y‖, and sound residuals grow as √n.
Array fails_probe(const ScaledMatrices& matrices, const Array& norms, const Array& sides,
                  const Array& solution) {
  const Array weights = probe_vector(sides.shape()[2], 0, sides.dtype());
  const Array mixed = times_vector(solution, weights);
  const Array size = sum(abs(solution) * abs(weights), {1, 2}, true);
  const double allowance =
      std::max<double>(scalar::solve_allowance, 2 * std::sqrt(static_cast<double>(sides.shape()[1])));
  return exceeds(times_vector(sides, weights) - times_vector(matrices.scaled(), mixed), norms * size,
                 allowance) |
         !isfinite(size);
}

Solution solve_by(Method method, const Array& stack, const Array& given_sides) {
  const ScaledMatrices matrices(stack);
  const Array exponents = normalising_exponents(given_sides, matrices.rows, 1);
  const Array finite_input = matrices.finite & all(exponents > -INFINITY, 2, true);
  const Array side_exponents = usable(exponents);
  const Array sides = scale_by_power_of_two(given_sides, matrices.rows + side_exponents);
  const auto [scaled_solution, inverse_norms, zero_pivots] = attempt(method, matrices, sides);

  const Array norms = one_norms(matrices.scaled());
  Solution solution = {
      scale_by_power_of_two(scaled_solution, matrix_transpose(matrices.columns) - side_exponents),
      1 / (norms * inverse_norms),
      {},
      zero_pivots};
  solution.status =
      judge(finite_input, zero_pivots, all(isfinite(solution.value), {1, 2}, true), solution.rcond);
  const Array doubtful =
      finite_input &
      where(zero_pivots == 0, fails_probe(matrices, norms, sides, scaled_solution), zero_pivots < 0);
  const Array trouble = any(doubtful | (solution.status != 0));
  engine::evaluate(std::array{solution.value, solution.rcond, solution.status, doubtful, trouble});
  solution.all_ok = !trouble.item<bool>();
  if (!solution.all_ok && method != Method::qr) {
    redo(solution, doubtful, [&](const Array& chosen) {
      return solve_by(Method::qr, take_matrices(stack, chosen), take_matrices(given_sides, chosen));
    });
  }
  return solution;
}

}  // namespace

Solution solve_stack(const Array& stack, const Array& sides) { return solve_by(Method::lu, stack, sides); }

}  // namespace ambidex::ops
