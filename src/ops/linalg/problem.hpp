// A public call's arguments as stacks of shape (count, rows, columns), and the way back.
#pragma once

#include <optional>
#include <string_view>

#include "ambidex/array.hpp"
#include "engine/runtime/execute.hpp"

namespace ambidex::ops {

struct Problem {
  std::string_view name;
  Shape batch;
  Shape result_shape;
  Array matrices;
  std::optional<Array> rhs = std::nullopt;
  bool reports_rcond = false;
  std::string_view noun = "matrix";  ///< What messages call one of the matrices.

  std::int64_t rows() const { return matrices.shape()[1]; }
  std::int64_t columns() const { return matrices.shape()[2]; }
  /// Zeros with the batch's axes and then those of `each`, in the matrices' type or in that of its parts.
  Array zeros_for_each(const Shape& each) const;
  Array real_zeros_for_each(const Shape& each) const;
  /// `stack` with the batch's axes in the place of its first.
  Array unstacked(const Array& stack) const;
  /// One entry for each matrix, or one for all, in the shape of the batch.
  Array per_matrix(const Array& entries) const;
};

/// Each throws ShapeError unless the last two axes of `a` form such a matrix.
void require_matrix(std::string_view name, const Array& a);
void require_square(std::string_view name, const Array& a);

/// The type in which values of `dtype` are factored.
DType working_type(DType dtype);

/// `x` as data of shape (count, rows, columns). Borrowed memory is copied, since work on it cannot be fused.
Array as_stack(const Array& x, const Shape& batch, DType dtype);

/// The matrices of `a`, in their working type or in `dtype`.
Problem matrix_problem(std::string_view name, const Array& a, std::optional<DType> dtype = std::nullopt);
Problem square_problem(std::string_view name, const Array& a, std::optional<DType> dtype = std::nullopt);

/// `b` with its right-hand sides as columns. Throws ShapeError unless they fit matrices of shape `matrices`.
Array as_columns(std::string_view name, const Shape& matrices, const Array& b);

/// Right-hand sides, with all that meet one matrix gathered as its columns. So broadcasting repeats no
/// matrix.
class GatheredRhs {
 public:
  GatheredRhs(const Problem& problem, const Array& b);

  /// (count, rows, k), in the type of the matrices.
  const Array& stack() const { return stack_; }

  /// A stack of (count, any, k) in the shape that the caller expects of a solution.
  Array scatter(const Array& solutions) const;

  /// Throws NotFinite if a side is not.
  void require_finite() const;
  /// `scatter`, which throws NotFinite for values that are not, blaming the right-hand sides or else
  /// overflow.
  Array checked(const Array& solutions) const;

 private:
  std::string_view name_;
  Array given_;
  Shape order_;  ///< The axes of the broadcast right-hand sides, in the order in which the stack has them.
  Shape gathered_shape_;
  std::size_t row_axis_ = 0;
  Array stack_;
};

/// `engine::run_as_one`, for an algorithm with a result.
template <class Algorithm>
auto on_one_device(const engine::Job& job, const Algorithm& algorithm) {
  std::optional<decltype(algorithm())> result;
  engine::run_as_one(job, [&] { result.emplace(algorithm()); });
  return std::move(result).value();
}

/// `work` that reads the problem's matrices, and yields an array of its result's shape.
engine::Job matrix_job(const Problem& problem, const engine::Work& work);

/// The whole of an algorithm on the problem's matrices, with the scaling and the checks around its `core`.
engine::Job checked_job(const Problem& problem, engine::Work core);

/// The same for eigenvalues or singular values, which without their vectors are little to bring back.
engine::Job spectrum_job(const Problem& problem, const engine::Work& core, bool with_vectors);

}  // namespace ambidex::ops
