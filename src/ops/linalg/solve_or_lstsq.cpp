// Systems of any shape and rank: by LU where that works, and otherwise by least squares.
#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "ops/linalg/problem.hpp"

namespace ambidex::linalg {
namespace {

Outcome solve_or_fit_columns(const Array& a, const Array& b) {
  std::optional<Outcome> solved;
  if (a.shape().back() == *(a.shape().end() - 2)) {
    solved = try_solve(a, b);
    if (!any(solved->status).item<bool>()) return *solved;
  }
  if (const Array usable = all(isfinite(b), -2, true); !all(usable).item<bool>()) {
    Outcome others = solve_or_fit_columns(a, where(usable, b, 0));
    others.value = where(usable, others.value, NAN);
    return others;
  }
  if (!solved) {
    const Array solution = lstsq(a, b).solution;
    const Shape batch = drop_last(solution.shape(), 2);
    return {solution, full(batch, NAN, real_type(solution.dtype())), zeros(batch, DType::int32)};
  }
  const Array singular = (solved->status == static_cast<int>(Status::singular))(ellipsis, newaxis, newaxis);
  if (any(singular).item<bool>()) {
    // Other matrices of the batch may hold NaN, which `lstsq` would refuse.
    solved->value = where(singular, lstsq(where(isfinite(a), a, 0), b).solution, solved->value);
  }
  return *solved;
}

}  // namespace

Outcome solve_or_lstsq(const Array& a, const Array& b) {
  ops::require_matrix("solve_or_lstsq", a);
  Outcome outcome = solve_or_fit_columns(a, ops::as_columns("solve_or_lstsq", a.shape(), b));
  if (b.ndim() == 1) outcome.value = squeeze(outcome.value, -1);
  return outcome;
}

}  // namespace ambidex::linalg
