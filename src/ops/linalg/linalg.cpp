// The public `inv` and `solve`: shapes, types, the choice of device, and what is said about a failure.
#include "ambidex/linalg.hpp"

#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/notify.hpp"
#include "base/text.hpp"
#include "engine/evaluate.hpp"
#include "ops/linalg/factors.hpp"
#include "ops/linalg/solvers.hpp"
#include "ops/operands.hpp"

namespace ambidex::linalg {
namespace {

using ops::Solution;

// Scaling, norms and probes read a matrix about this many times, in this many launches.
constexpr double checking_passes = 5;
constexpr double checking_steps = 100;

/// One call's arguments as stacks, and the shapes to give its results.
struct Problem {
  std::string_view name;
  Shape batch;
  Shape result_shape;
  Array matrices;
  std::optional<Array> sides = std::nullopt;
  bool reports_rcond = false;
};

void require_square(std::string_view name, const Array& a) {
  if (a.ndim() < 2 || a.shape().back() != *(a.shape().end() - 2)) {
    throw ShapeError(
        text("{}: the last two axes of shape {} must form a square matrix", name, to_string(a.shape())));
  }
}

DType working_type(DType dtype) { return is_floating(dtype) ? dtype : DType::float64; }

/// `x` as data of shape (count, rows, columns). Borrowed memory is copied, since work on it cannot be fused.
Array as_stack(const Array& x, const Shape& batch, DType dtype) {
  const Shape matrix = {*(x.shape().end() - 2), x.shape().back()};
  const Array stack = reshape(broadcast_to(ops::cast(x, dtype), joined(batch, matrix)),
                              joined({element_count(batch)}, matrix));
  return engine::is_exposed(stack) ? engine::packed_copy(stack) : engine::stored(stack);
}

Problem inverse_problem(const Array& a) {
  require_square("inv", a);
  const Shape batch = drop_last(a.shape(), 2);
  return {"inv", batch, a.shape(), as_stack(a, batch, working_type(a.dtype()))};
}

Problem system_problem(const Array& a, const Array& b) {
  require_square("solve", a);
  const Array columns = b.ndim() == 1 ? expand_dims(b, 1) : b;
  const std::int64_t n = a.shape().back();
  if (columns.ndim() < 2 || *(columns.shape().end() - 2) != n) {
    throw ShapeError(
        text("solve: a matrix of shape {} needs right-hand sides with {} rows, but their shape is {}",
             to_string(a.shape()), n, to_string(b.shape())));
  }
  const Shape own_batch = drop_last(a.shape(), 2);
  const Shape batch = broadcast("solve", own_batch, drop_last(columns.shape(), 2));
  const DType dtype = result_type(working_type(a.dtype()), working_type(b.dtype()));
  return {"solve", batch, joined(batch, b.ndim() == 1 ? Shape{n} : Shape{n, b.shape().back()}),
          as_stack(a, element_count(own_batch) == 1 ? own_batch : batch, dtype),
          as_stack(columns, batch, dtype)};
}

Solution run_on(Device device, const Problem& problem) {
  const Use use(device);
  std::optional<Array> sides = problem.sides;
  // With no columns to solve for, the matrices are still judged.
  const bool no_columns = sides && sides->size() == 0;
  if (no_columns) sides = zeros(joined(drop_last(sides->shape(), 1), {1}), sides->dtype());
  Solution solution;
  if (ops::is_small(problem.matrices)) {
    solution = ops::solve_small(problem.matrices, sides, problem.reports_rcond);
  } else {
    solution = sides ? ops::solve_stack(problem.matrices, *sides) : ops::invert_stack(problem.matrices);
  }
  if (no_columns) solution.value = zeros(joined(drop_last(sides->shape(), 1), {0}), sides->dtype());
  return solution;
}

/// All the steps run on one device, so that the matrices travel once at most.
Solution run(const Problem& problem) {
  const DType dtype = problem.matrices.dtype();
  if (problem.matrices.size() == 0 || element_count(problem.batch) == 0) {
    const Array none = zeros({1, 1, 1}, DType::int32);
    return {zeros(problem.result_shape, dtype), ones({1, 1, 1}, real_type(dtype)), none, none, true};
  }
  engine::Job job = {problem.name,
                     ops::factorisation_work(problem.matrices, problem.sides ? 2.0 / 3 : 2),
                     {problem.matrices},
                     {}};
  if (!ops::is_small(problem.matrices)) {
    job.work.bytes *= checking_passes;
    job.work.serial_steps += checking_steps;
  }
  if (problem.sides && problem.sides->size() > 0) {
    job.reads.push_back(*problem.sides);
    job.work.operations += ops::factorisation_work(*problem.sides, 2).operations;
  }
  const Device device = engine::choose_device(job).device;
  try {
    return run_on(device, problem);
  } catch (const OutOfMemory&) {
    if (device == Device::cpu || job.pin == Device::gpu) throw;
  }
  return run_on(Device::cpu, problem);
}

Array per_matrix(const Problem& problem, const Array& entries) {
  return reshape(broadcast_to(entries, {element_count(problem.batch), 1, 1}), problem.batch);
}

Outcome outcome(Problem problem) {
  problem.reports_rcond = true;
  Solution solution = run(problem);
  if (!solution.all_ok) {
    const Array singular = solution.status == static_cast<int>(Status::singular);
    const Array failed = solution.status >= static_cast<int>(Status::singular);
    solution.value = where(failed, NAN, std::move(solution.value));
    solution.rcond = where(singular, 0, where(failed, NAN, solution.rcond));
  }
  return {reshape(solution.value, problem.result_shape), per_matrix(problem, solution.rcond),
          per_matrix(problem, solution.status)};
}

Shape unravel(std::int64_t position, Shape shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;)
    position /= std::exchange(shape[axis], position % shape[axis]);
  return shape;
}

std::string name_matrix(const Problem& problem, std::int64_t index) {
  return problem.batch.empty() ? "the matrix"
                               : text("matrix {} of the batch", to_string(unravel(index, problem.batch)));
}

Array entry(const Array& stack, std::int64_t index) { return stack[stack.shape()[0] == 1 ? 0 : index]; }

void refuse_if_not_finite(const Problem& problem, const Array& matrix, const std::string& subject) {
  if (all(isfinite(matrix)).item<bool>()) return;
  const Shape place = unravel(argmin(isfinite(matrix)).item<std::int64_t>(), matrix.shape());
  throw NotFinite(text("{}: {} holds {} at {}. Replace or remove such entries", problem.name, subject,
                       isnan(matrix(place[0], place[1])).item<bool>() ? "NaN" : "Inf", to_string(place)));
}

[[noreturn]] void refuse(const Problem& problem, const Solution& solution, std::int64_t index) {
  const std::string matrix = name_matrix(problem, index);
  refuse_if_not_finite(problem, entry(problem.matrices, index), matrix);
  if (problem.sides)
    refuse_if_not_finite(problem, entry(*problem.sides, index), "the right-hand side for " + matrix);
  if (const int pivot = entry(solution.zero_pivots, index).item<int>(); pivot != 0) {
    throw SingularMatrix(
        text("{}: {} is singular: the pivot in column {} is exactly zero, so that column depends on "
             "those before it",
             problem.name, matrix, pivot - 1));
  }
  throw NotFinite(text("{}: the result for {} overflows {}. Rescale the problem", problem.name, matrix,
                       to_string(problem.matrices.dtype())));
}

Array value_or_error(const Problem& problem) {
  const Solution solution = run(problem);
  if (!solution.all_ok) {
    const Array failed = solution.status >= static_cast<int>(Status::singular);
    if (any(failed).item<bool>()) refuse(problem, solution, argmax(failed).item<std::int64_t>());
    const auto worst = argmin(solution.rcond).item<std::int64_t>();
    const auto count = sum(solution.status != 0).item<std::int64_t>();
    if (count > 0) {
      warn(Warning::Kind::ill_conditioned,
           text("{}: {} is ill-conditioned: rcond is {:.2g} after scaling, below {}'s epsilon of {:.2g}{}. "
                "The result may have no correct digits",
                problem.name, name_matrix(problem, worst), entry(solution.rcond, worst).item<double>(),
                to_string(solution.rcond.dtype()), epsilon(solution.rcond.dtype()),
                count > 1 ? text(", as it is for {} more", count - 1) : ""));
    }
  }
  return reshape(solution.value, problem.result_shape);
}

}  // namespace

Array inv(const Array& a) { return value_or_error(inverse_problem(a)); }

Array solve(const Array& a, const Array& b) { return value_or_error(system_problem(a, b)); }

Outcome try_inv(const Array& a) { return outcome(inverse_problem(a)); }

Outcome try_solve(const Array& a, const Array& b) { return outcome(system_problem(a, b)); }

}  // namespace ambidex::linalg
