// The inverse: scale, invert by the fastest method whose residuals pass, and scale back.
#include <array>
#include <optional>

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

constexpr int probe_count = 2;

/// In the order in which they are tried.
enum class Method { gauss_jordan, lu, qr };

/// Y = S⁻¹, and the zero pivots met on the way.
struct InverseAttempt {
  Array inverse;
  Array zero_pivots;
};

/// Solving Sᵀ Yᵀ = I, rather than S Y = I, is what makes the left residual the small one.
std::optional<InverseAttempt> attempt(Method method, const ScaledMatrices& matrices) {
  const Array none = zeros_like(matrices.finite, DType::int32);
  if (method == Method::gauss_jordan) {
    std::optional<Array> inverse = invert_by_gauss_jordan(matrices.scaled());
    return inverse ? std::optional(InverseAttempt{std::move(*inverse), none}) : std::nullopt;
  }
  const Array identities = identities_like(matrices.original);
  if (method == Method::qr)
    return InverseAttempt{
        matrix_transpose(solve_by_qr("inv", matrix_transpose(matrices.scaled()), identities)), none};
  const Lu lu("inv", matrices.scaled());
  return InverseAttempt{matrix_transpose(lu.solve(identities, backend::Transpose::plain)), lu.zero_pivots()};
}

/// What the checks find in each matrix. Reductions along one axis of a matrix share a pass over it.
struct Findings {
  Array norms;  ///< ‖S‖ ‖Y‖
  Array finite_result;
  Array failed;
};

Findings examine(const ScaledMatrices& matrices, const Array& inverse, bool probe_right) {
  const std::int64_t n = inverse.shape()[1];
  const auto order = static_cast<double>(n);
  Findings findings = {one_norms(matrices.scaled()) * one_norms(inverse),
                       isfinite(max(max(abs(matrices.unscaled_inverse(inverse)), 1, true), 2, true)),
                       zeros_like(matrices.finite)};
  const Array first_pass = matrices.scaled();
  const Array second_pass = matrices.scaled();
  for (int which = 0; which < probe_count; ++which) {
    const Array v = probe_vector(n, which, inverse.dtype());
    findings.failed |= exceeds(v - times_vector(inverse, times_vector(first_pass, v)), findings.norms,
                               scalar::left_allowance * order);
    if (!probe_right) continue;
    findings.failed |= exceeds(v - times_vector(second_pass, times_vector(inverse, v)), findings.norms,
                               scalar::right_allowance * order);
  }
  return findings;
}

Solution invert_by(Method method, const Array& stack) {
  const auto next = static_cast<Method>(static_cast<int>(method) + 1);
  const ScaledMatrices matrices(stack);
  std::optional<InverseAttempt> made = attempt(method, matrices);
  if (!made) return invert_by(next, stack);
  auto& [inverse, zero_pivots] = *made;
  const auto [norms, finite_result, failed] = examine(matrices, inverse, method == Method::gauss_jordan);
  Solution solution = {{}, 1 / norms, {}, zero_pivots};
  solution.status = judge(matrices.finite, zero_pivots, finite_result, solution.rcond);
  const Array doubtful =
      matrices.finite & where(zero_pivots == 0, failed | !isfinite(norms), zero_pivots < 0);
  const Array trouble = doubtful | (solution.status != 0);
  engine::evaluate(std::array{solution.rcond, solution.status, doubtful, trouble});
  solution.value = matrices.unscaled_inverse(std::move(inverse));
  engine::stored(solution.value);
  solution.all_ok = !any(trouble).item<bool>();
  if (!solution.all_ok && method != Method::qr) {
    redo(solution, doubtful,
         [&](const Array& chosen) { return invert_by(next, take_matrices(stack, chosen)); });
  }
  return solution;
}

}  // namespace

Solution invert_stack(const Array& stack) {
  const bool eliminate =
      stack.shape()[1] > backend::largest_small_order && settings().enabled(Feature::gauss_jordan);
  return invert_by(eliminate ? Method::gauss_jordan : Method::lu, stack);
}

}  // namespace ambidex::ops
