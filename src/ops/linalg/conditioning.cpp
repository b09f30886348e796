#include "ops/linalg/conditioning.hpp"

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "ops/linalg/probes.hpp"
#include "ops/linalg/scaling.hpp"
#include "ops/operands.hpp"

namespace ambidex::ops {

// Hager's method, with Higham's alternating vector as a second start. It takes a fixed number of steps, so
// that a whole stack moves together and the GPU never waits for a decision.
Array estimate_inverse_norms(const Invertible& matrices) {
  // Up to this order the whole inverse costs no more than the estimate's several solves.
  constexpr std::int64_t exact_norm_order = 48;
  constexpr int estimate_steps = 2;
  const auto [count, n, dtype, solve] = matrices;
  if (n <= exact_norm_order) return one_norms(solve(broadcast_to(eye(n, dtype), {count, n, n}), false));
  const auto order = static_cast<double>(n);
  const Array row = reshape(arange(n), {n, 1});
  const Array alternating = (1 - 2 * (row & 1)) * (1 + row / (order - 1)) / (1.5 * order);
  Array x = broadcast_to(cast(where(arange(2) == 0, 1 / order, alternating), dtype), {count, n, 2});
  Array estimate = zeros({}, real_type(dtype));
  for (int step = 0;; ++step) {
    const Array y = solve(x, false);
    estimate = maximum(estimate, one_norms(y));
    if (step == estimate_steps) return estimate;
    const Array slopes = abs(solve(where(y == 0, 1, sign(y)), true));
    x = cast(row == argmax(slopes, 1, true), dtype);
  }
}

Array reciprocal_condition(const Invertible& matrices, const Array& norms) {
  const Array rcond = 1 / (norms * estimate_inverse_norms(matrices));
  return where(isnan(rcond), 0, rcond);
}

// For a vector without pattern whose entries are near ±1, ‖A⁻¹v‖₁ is about ‖A⁻¹‖₁ or more. It falls short by
// the margin with a chance of about 1 in the margin, and both of two vectors must.
bool is_plainly_well_conditioned(const Invertible& matrices, std::int64_t largest_norm, const Array& sound) {
  constexpr double margin = 0x1p12;
  const auto [count, n, dtype, solve] = matrices;
  const double limit = 1 / (margin * epsilon(dtype) * static_cast<double>(largest_norm));
  if (static_cast<double>(n) > limit) return false;  // The identity itself would barely pass.
  const Array probes = matrix_transpose(reshape(probe_vector(2 * n, 0, dtype), {1, 2, n}));
  const Array images = solve(broadcast_to(probes, {count, n, 2}), false);
  return all(sound & (sum(abs(images), 1, true) <= limit)).item<bool>();
}

}  // namespace ambidex::ops
