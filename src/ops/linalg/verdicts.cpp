#include "ops/linalg/verdicts.hpp"

#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "base/notify.hpp"
#include "base/text.hpp"

namespace ambidex::ops {
namespace {

using linalg::Status;

Shape unravel(std::int64_t position, Shape shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;)
    position /= std::exchange(shape[axis], position % shape[axis]);
  return shape;
}

Array entry_of(const Array& stack, std::int64_t index) { return stack[stack.shape()[0] == 1 ? 0 : index]; }

Array has_status(const Solution& solution, Status status) {
  return solution.status == static_cast<int>(status);
}

Array has_failed(const Solution& solution) {
  return (solution.status >= static_cast<int>(Status::singular)) & !has_status(solution, Status::unstable);
}

[[noreturn]] void throw_overflow(const Problem& problem, std::int64_t index) {
  throw NotFinite(text("{}: the result for {} overflows {}. Rescale the problem", problem.name,
                       name_matrix(problem, index), to_string(problem.matrices.dtype())));
}

[[noreturn]] void refuse_matrix(const Problem& problem, const Solution& solution, std::int64_t index) {
  const std::string matrix = name_matrix(problem, index);
  refuse_if_not_finite(problem.name, entry_of(problem.matrices, index), matrix);
  if (problem.rhs)
    refuse_if_not_finite(problem.name, entry_of(*problem.rhs, index), "the right-hand side for " + matrix);
  const int pivot = entry_of(solution.zero_pivots, index).item<int>();
  if (entry_of(has_status(solution, Status::not_positive_definite), index).item<bool>()) {
    throw NotPositiveDefinite(
        text("{}: {} is not positive definite: leading minor {} is not positive. Use LU, or "
             "add to the diagonal",
             problem.name, matrix, pivot));
  }
  if (pivot != 0) {
    throw SingularMatrix(
        text("{}: {} is singular: the pivot in column {} is exactly zero, so that column depends on "
             "those before it",
             problem.name, matrix, pivot - 1));
  }
  throw_overflow(problem, index);
}

}  // namespace

std::string name_matrix(const Problem& problem, std::int64_t index) {
  if (problem.batch.empty()) return text("the {}", problem.noun);
  return text("{} {} of the batch", problem.noun, to_string(unravel(index, problem.batch)));
}

void refuse_if_not_finite(std::string_view name, const Array& values, const std::string& subject) {
  if (all(isfinite(values)).item<bool>()) return;
  const auto position = argmin(isfinite(values)).item<std::int64_t>();
  throw NotFinite(text("{}: {} holds {} at {}. Replace or remove such entries", name, subject,
                       isnan(reshape(values, {-1})[position]).item<bool>() ? "NaN" : "Inf",
                       to_string(unravel(position, values.shape()))));
}

void require_finite(const Problem& problem, const Array& finite) {
  if (all(finite).item<bool>()) return;
  const auto index = argmin(all(finite, {1, 2})).item<std::int64_t>();
  refuse_if_not_finite(problem.name, problem.matrices[index], name_matrix(problem, index));
}

void refuse_overflow(const Problem& problem, const Array& results) {
  if (all(isfinite(results)).item<bool>()) return;
  throw_overflow(problem,
                 argmin(isfinite(results)).item<std::int64_t>() / (results.size() / results.shape()[0]));
}

void throw_or_warn(const Problem& problem, const Solution& solution) {
  if (solution.all_ok) return;
  const Array failed = has_failed(solution);
  if (any(failed).item<bool>()) refuse_matrix(problem, solution, argmax(failed).item<std::int64_t>());
  if (const Array unstable = has_status(solution, Status::unstable); any(unstable).item<bool>()) {
    warn(Warning::Kind::ill_conditioned,
         text("{}: the factors of {} grew so much that their product has lost its accuracy. Use qr, or solve",
              problem.name, name_matrix(problem, argmax(unstable).item<std::int64_t>())));
  }
  const Array doubtful = has_status(solution, Status::ill_conditioned);
  const auto count = sum(doubtful).item<std::int64_t>();
  if (count == 0) return;
  const auto worst = argmin(where(doubtful, solution.rcond, 1)).item<std::int64_t>();
  warn(Warning::Kind::ill_conditioned,
       text("{}: {} is ill-conditioned: rcond is {:.2g} after scaling, below {}'s epsilon of {:.2g}{}. "
            "The result may have no correct digits",
            problem.name, name_matrix(problem, worst), entry_of(solution.rcond, worst).item<double>(),
            to_string(solution.rcond.dtype()), epsilon(solution.rcond.dtype()),
            count > 1 ? text(", as it is for {} more", count - 1) : ""));
}

linalg::Outcome outcome_of(const Problem& problem, Solution solution) {
  if (!solution.all_ok) {
    const Array failed = has_failed(solution);
    solution.value = where(failed, NAN, std::move(solution.value));
    solution.rcond = where(has_status(solution, Status::singular), 0, where(failed, NAN, solution.rcond));
  }
  return {reshape(solution.value, problem.result_shape), problem.per_matrix(solution.rcond),
          problem.per_matrix(solution.status)};
}

Solution trivial_solution(const Problem& problem) {
  const DType dtype = problem.matrices.dtype();
  const Array none = zeros({1, 1, 1}, DType::int32);
  return {zeros(problem.result_shape, dtype), ones({1, 1, 1}, real_type(dtype)), none, none, true};
}

}  // namespace ambidex::ops
