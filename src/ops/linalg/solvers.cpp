#include "ops/linalg/solvers.hpp"

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "ops/indexing/selection.hpp"

namespace ambidex::ops {

Array judge(const Array& finite_input, const Array& zero_pivots, const Array& finite_result,
            const Array& rcond) {
  using linalg::Status;
  const auto code = [](Status status) { return asarray(static_cast<int>(status), DType::int32); };
  Array status = where(rcond >= epsilon(rcond.dtype()), code(Status::ok), code(Status::ill_conditioned));
  status = where(finite_result, std::move(status), code(Status::not_finite));
  status = where(zero_pivots == 0, std::move(status), code(Status::singular));
  return where(finite_input, std::move(status), code(Status::not_finite));
}

Array take_matrices(const Array& stack, const Array& chosen) {
  if (stack.shape()[0] == chosen.size()) return stack;
  return stack[stack.shape()[0] == 1 ? zeros_like(chosen) : chosen];
}

void redo(Solution& solution, const Array& doubtful, FunctionRef<Solution(const Array& chosen)> again) {
  const Array chosen = true_positions(doubtful);
  if (chosen.size() == 0) return;
  if (chosen.size() == doubtful.size()) {
    solution = {};  // Its memory is needed.
    solution = again(chosen);
    return;
  }
  const Solution better = again(chosen);
  for (const auto part : {&Solution::value, &Solution::rcond, &Solution::status, &Solution::zero_pivots}) {
    Array& target = solution.*part;
    if (target.shape()[0] == 1) target = broadcast_to(target, doubtful.shape());
    target.set({chosen}, better.*part);
  }
  solution.all_ok = !any(solution.status).item<bool>();
}

}  // namespace ambidex::ops
