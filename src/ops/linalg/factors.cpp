#include "ops/linalg/factors.hpp"

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "engine/evaluate.hpp"
#include "ops/linalg/scaling.hpp"
#include "ops/operands.hpp"

namespace ambidex::ops {
namespace {

using backend::Transpose;

// Up to this order the whole inverse costs no more than the estimate's several solves.
constexpr std::int64_t exact_norm_order = 48;
constexpr int estimate_steps = 2;

Array column_major_copy(const Array& stack) {
  return engine::packed_copy(stack, strides_in_order(stack.shape(), {0, 2, 1}));
}

}  // namespace

backend::Matrices matrices_at(const engine::Site& site, const Array& stack) {
  return {site.address(stack), stack.dtype(), stack.shape()[0], stack.shape()[1], stack.shape()[2]};
}

engine::Work factorisation_work(const Array& stack, double operations_per_cube) {
  const auto n = static_cast<double>(stack.shape()[1]);
  const double operations =
      operations_per_cube * n * static_cast<double>(stack.size()) * (is_complex(stack.dtype()) ? 4 : 1);
  return {engine::Work::Kind::factorisation, stack.dtype(),
          2 * static_cast<double>(engine::node_of(stack).bytes()), operations, n};
}

Array identities_like(const Array& stack) {
  return broadcast_to(eye(stack.shape()[1], stack.dtype()), stack.shape());
}

Lu::Lu(std::string_view operation, const Array& stack)
    : operation_(operation),
      factors_(column_major_copy(stack)),
      pivots_(engine::blank_array(drop_last(stack.shape(), 1), DType::int32)),
      zero_pivots_(engine::blank_array({stack.shape()[0], 1, 1}, DType::int32)) {
  engine::execute({operation, factorisation_work(stack, 2.0 / 3), {}, {factors_, pivots_, zero_pivots_}},
                  [&](const engine::Site& site) {
                    return site.backend.lu_factor(
                        {matrices_at(site, factors_), site.address<std::int32_t>(pivots_)},
                        site.address<std::int32_t>(zero_pivots_));
                  });
}

Array Lu::zero_pivots() const {
  if (!any(zero_pivots_).item<bool>()) return zero_pivots_;
  // The entries of a scaled matrix are below 2, and ordinary growth stays far below its order.
  const Array modest = max(abs(factors_), {1, 2}, true) <= 16 * factors_.shape()[1];
  return engine::stored(where(modest | (zero_pivots_ == 0), zero_pivots_, -1));
}

Array Lu::solve(const Array& sides, Transpose transpose) const {
  Array result = column_major_copy(sides);
  engine::execute({operation_, factorisation_work(result, 2), {factors_, pivots_}, {result}},
                  [&](const engine::Site& site) {
                    backend::Matrices columns = matrices_at(site, result);
                    if (factors_.shape()[0] == 1) columns.columns *= std::exchange(columns.count, 1);
                    return site.backend.lu_solve(
                        {matrices_at(site, factors_), site.address<std::int32_t>(pivots_)}, transpose,
                        columns);
                  });
  return result;
}

// Hager's method, with Higham's alternating vector as a second start. It takes a fixed number of steps, so
// that a whole stack moves together and the GPU never waits for a decision.
Array Lu::estimate_inverse_norms() const {
  const std::int64_t n = factors_.shape()[1];
  if (n <= exact_norm_order) return one_norms(solve(identities_like(factors_)));
  const DType dtype = factors_.dtype();
  const auto order = static_cast<double>(n);
  const Array row = reshape(arange(n), {n, 1});
  const Array alternating = (1 - 2 * (row & 1)) * (1 + row / (order - 1)) / (1.5 * order);
  Array x =
      broadcast_to(cast(where(arange(2) == 0, 1 / order, alternating), dtype), {factors_.shape()[0], n, 2});
  Array estimate = zeros({}, real_type(dtype));
  for (int step = 0;; ++step) {
    const Array y = solve(x);
    estimate = maximum(estimate, one_norms(y));
    if (step == estimate_steps) return estimate;
    const Array slopes = abs(solve(where(y == 0, 1, sign(y)), Transpose::conjugate));
    x = cast(row == argmax(slopes, 1, true), dtype);
  }
}

std::optional<Array> invert_by_gauss_jordan(const Array& stack) {
  Array result = column_major_copy(stack);
  const bool done = engine::execute(
      {"inv", factorisation_work(stack, 2), {}, {result}},
      [&](const engine::Site& site) { return site.backend.invert(matrices_at(site, result)); });
  return done ? std::optional(std::move(result)) : std::nullopt;
}

Array solve_by_qr(std::string_view operation, const Array& stack, const Array& sides) {
  const Array matrices = column_major_copy(stack);
  Array result = column_major_copy(sides);
  engine::execute({operation, factorisation_work(stack, 4), {}, {matrices, result}},
                  [&](const engine::Site& site) {
                    return site.backend.qr_solve(matrices_at(site, matrices), matrices_at(site, result));
                  });
  return result;
}

}  // namespace ambidex::ops
