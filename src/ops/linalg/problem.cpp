#include "ops/linalg/problem.hpp"

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/linalg/verdicts.hpp"
#include "ops/operands.hpp"

namespace ambidex::ops {

Array Problem::zeros_for_each(const Shape& each) const {
  return zeros(joined(batch, each), matrices.dtype());
}

Array Problem::real_zeros_for_each(const Shape& each) const {
  return zeros(joined(batch, each), real_type(matrices.dtype()));
}

Array Problem::unstacked(const Array& stack) const {
  Shape each = stack.shape();
  each.erase(0);
  return reshape(stack, joined(batch, each));
}

Array Problem::per_matrix(const Array& entries) const {
  return reshape(broadcast_to(entries, {element_count(batch), 1, 1}), batch);
}

void require_matrix(std::string_view name, const Array& a) {
  if (a.ndim() < 2) {
    throw ShapeError(
        text("{}: shape {} has fewer than the two axes of a matrix", name, to_string(a.shape())));
  }
}

void require_square(std::string_view name, const Array& a) {
  if (a.ndim() < 2 || a.shape().back() != *(a.shape().end() - 2)) {
    throw ShapeError(
        text("{}: the last two axes of shape {} must form a square matrix", name, to_string(a.shape())));
  }
}

DType working_type(DType dtype) { return is_floating(dtype) ? dtype : DType::float64; }

Array as_stack(const Array& x, const Shape& batch, DType dtype) {
  const Shape matrix = {*(x.shape().end() - 2), x.shape().back()};
  const Array stack =
      reshape(broadcast_to(cast(x, dtype), joined(batch, matrix)), joined({element_count(batch)}, matrix));
  return engine::is_exposed(stack) ? engine::packed_copy(stack) : engine::stored(stack);
}

Problem matrix_problem(std::string_view name, const Array& a, std::optional<DType> dtype) {
  require_matrix(name, a);
  const Shape batch = drop_last(a.shape(), 2);
  return {name, batch, a.shape(), as_stack(a, batch, dtype.value_or(working_type(a.dtype())))};
}

Problem square_problem(std::string_view name, const Array& a, std::optional<DType> dtype) {
  require_square(name, a);
  return matrix_problem(name, a, dtype);
}

Array as_columns(std::string_view name, const Shape& matrices, const Array& b) {
  Array columns = b.ndim() == 1 ? expand_dims(b, 1) : b;
  const std::int64_t rows = *(matrices.end() - 2);
  if (columns.ndim() < 2 || *(columns.shape().end() - 2) != rows) {
    throw ShapeError(
        text("{}: a matrix of shape {} needs right-hand sides with {} rows, but their shape is {}", name,
             to_string(matrices), rows, to_string(b.shape())));
  }
  return columns;
}

GatheredRhs::GatheredRhs(const Problem& problem, const Array& b) : name_(problem.name), given_(b) {
  const Array columns = as_columns(name_, joined(problem.batch, {problem.rows(), problem.columns()}), b);
  const Shape batch = broadcast(name_, problem.batch, drop_last(columns.shape(), 2));
  const Shape own = joined(Shape::filled(batch.size() - problem.batch.size(), 1), problem.batch);
  const auto rank = static_cast<std::int64_t>(batch.size());
  Shape shared;
  std::int64_t width = columns.shape().back();
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    (own[axis] == 1 ? shared : order_).push_back(axis);
    if (own[axis] == 1) width *= batch[axis];
  }
  row_axis_ = order_.size();
  order_ = joined(joined(order_, {rank}), joined(shared, {rank + 1}));
  const Array gathered =
      permute_dims(broadcast_to(columns, joined(batch, {problem.rows(), columns.shape().back()})), order_);
  gathered_shape_ = gathered.shape();
  const Shape count = {problem.matrices.shape()[0]};
  stack_ =
      as_stack(reshape(gathered, joined(count, {problem.rows(), width})), count, problem.matrices.dtype());
}

Array GatheredRhs::scatter(const Array& solutions) const {
  Shape shape = gathered_shape_;
  shape[row_axis_] = solutions.shape()[1];
  Shape back = order_;
  for (std::size_t place = 0; place < order_.size(); ++place)
    back[order_[place]] = static_cast<std::int64_t>(place);
  const Array result = permute_dims(reshape(solutions, shape), back);
  return given_.ndim() == 1 ? squeeze(result, -1) : result;
}

void GatheredRhs::require_finite() const { refuse_if_not_finite(name_, given_, "the right-hand side"); }

Array GatheredRhs::checked(const Array& solutions) const {
  if (all(isfinite(solutions)).item<bool>()) return scatter(solutions);
  require_finite();
  throw NotFinite(
      text("{}: the result overflows {}. Rescale the problem", name_, to_string(solutions.dtype())));
}

engine::Job matrix_job(const Problem& problem, const engine::Work& work) {
  engine::Job job = {problem.name, work, {problem.matrices}, {}};
  job.promised_bytes = static_cast<double>(element_count(problem.result_shape)) *
                       static_cast<double>(itemsize(problem.matrices.dtype()));
  return job;
}

engine::Job checked_job(const Problem& problem, engine::Work core) {
  // Scaling, norms and probes read a matrix about this many times, in this many launches.
  constexpr double checking_passes = 5;
  constexpr double checking_steps = 100;
  core.bytes *= checking_passes;
  core.serial_steps += checking_steps;
  engine::Job job = matrix_job(problem, core);
  // src/prebuild/ covers single real matrices. For others, a first call compiles about this many kernels.
  constexpr int checking_kernels = 20;
  if (is_complex(problem.matrices.dtype()) || problem.matrices.shape()[0] > 1)
    job.kernels_to_compile = checking_kernels;
  return job;
}

engine::Job spectrum_job(const Problem& problem, const engine::Work& core, bool with_vectors) {
  engine::Job job = checked_job(problem, core);
  if (!with_vectors) job.promised_bytes /= static_cast<double>(std::max(problem.rows(), problem.columns()));
  return job;
}

}  // namespace ambidex::ops
