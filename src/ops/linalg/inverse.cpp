// The inverse: scale, invert by the fastest method whose residuals pass, and scale back.
#include <array>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "engine/evaluate.hpp"
#include "ops/linalg/factors.hpp"
#include "ops/linalg/probes.hpp"
#include "ops/linalg/scaling.hpp"
#include "ops/linalg/solvers.hpp"

namespace ambidex::ops {
namespace {

constexpr int probe_count = 2;
// LAPACK accepts a residual of 30 n u ‖S‖ ‖Y‖. A probe sees at least about its largest column.
constexpr double allowed_ratio = 8;

enum class Method { lu, qr };

/// Y = S⁻¹, and the zero pivots met on the way.
struct Attempt {
  Array inverse;
  Array zero_pivots;
};

/// Solving Sᵀ Yᵀ = I, rather than S Y = I, is what makes the left residual the small one.
Attempt attempt(Method method, const ScaledMatrices& matrices) {
  const Array identities = identities_like(matrices.original);
  if (method == Method::qr) {
    return {matrix_transpose(solve_by_qr("inv", matrix_transpose(matrices.scaled()), identities)),
            zeros_like(matrices.finite, DType::int32)};
  }
  const Lu lu("inv", matrices.scaled());
  return {matrix_transpose(lu.solve(identities, backend::Transpose::plain)), lu.zero_pivots()};
}

Array unscaled(Array inverse, const ScaledMatrices& matrices) {
  return scale_by_power_of_two(std::move(inverse),
                               matrix_transpose(matrices.columns) + matrix_transpose(matrices.rows));
}

/// Whether each inverse leaves too large a left residual.
Array fails_probes(const ScaledMatrices& matrices, const Array& inverse, const Array& norms) {
  const std::int64_t n = inverse.shape()[1];
  const Array scaled = matrices.scaled();
  Array failed = zeros_like(matrices.finite);
  for (int which = 0; which < probe_count; ++which) {
    const Array v = probe_vector(n, which, inverse.dtype());
    failed = failed | exceeds(v - times_vector(inverse, times_vector(scaled, v)), norms,
                              allowed_ratio * static_cast<double>(n));
  }
  return failed;
}

Solution invert_by(Method method, const Array& stack) {
  const ScaledMatrices matrices(stack);
  auto [inverse, zero_pivots] = attempt(method, matrices);
  const Array norms = one_norms(matrices.scaled()) * one_norms(inverse);
  const Array finite_result = isfinite(max(max(abs(unscaled(inverse, matrices)), 1, true), 2, true));
  Solution solution = {{}, 1 / norms, {}, zero_pivots};
  solution.status = judge(matrices.finite, zero_pivots, finite_result, solution.rcond);
  const Array doubtful =
      matrices.finite & (zero_pivots == 0) & (fails_probes(matrices, inverse, norms) | !isfinite(norms));
  const Array trouble = any(doubtful | (solution.status != 0));
  engine::evaluate(std::array{solution.rcond, solution.status, doubtful, trouble});
  solution.value = unscaled(std::move(inverse), matrices);
  engine::stored(solution.value);
  solution.all_ok = !trouble.item<bool>();
  if (!solution.all_ok && method != Method::qr) {
    redo(solution, doubtful,
         [&](const Array& chosen) { return invert_by(Method::qr, take_matrices(stack, chosen)); });
  }
  return solution;
}

}  // namespace

Solution invert_stack(const Array& stack) { return invert_by(Method::lu, stack); }

}  // namespace ambidex::ops
