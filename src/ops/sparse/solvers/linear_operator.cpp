#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/sparse_linalg.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/sparse/matrix/storage.hpp"

namespace ambidex::sparse {
namespace {

void require_operand(std::string_view name, const Shape& shape, std::int64_t length, const Array& x) {
  if (x.ndim() < 1 || x.ndim() > 2 || x.shape()[0] != length) {
    throw ShapeError(text("{}: an operator of shape {} takes vectors of {} elements, but got shape {}", name,
                          to_string(shape), length, to_string(x.shape())));
  }
}

/// Calls a user's function on each column of `x`, and checks that it gives `length` elements.
Array apply_by_columns(std::string_view name, const LinearOperator::Function& function, DType dtype,
                       std::int64_t length, const Array& x) {
  if (x.ndim() == 2) {
    if (x.shape()[1] == 0) return zeros({length, 0}, result_type(dtype, x.dtype()));
    std::vector<Array> columns = unstack(x, 1);
    for (Array& column : columns) column = apply_by_columns(name, function, dtype, length, column);
    return stack(columns, 1);
  }
  const Array y = function(x);
  if (y.shape() != Shape{length} && y.shape() != Shape{length, 1}) {
    throw ShapeError(text("{}: the function gave shape {}, but the operator's shape calls for ({},)", name,
                          to_string(y.shape()), length));
  }
  // The function may use the same memory for its next result.
  return reshape(engine::is_exposed(y) ? engine::packed_copy(y) : y, {length});
}

}  // namespace

LinearOperator::LinearOperator(const Shape& shape, DType dtype, Function matvec, Function rmatvec)
    : shape_(shape),
      dtype_(ops::entry_type(dtype)),
      matvec_(std::move(matvec)),
      rmatvec_(std::move(rmatvec)) {
  if (shape.size() != 2 || shape[0] < 0 || shape[1] < 0)
    throw ShapeError(text("LinearOperator: shape {} is not that of a matrix", to_string(shape)));
  if (!matvec_) throw ValueError("LinearOperator: the function for matvec is missing");
}

LinearOperator::LinearOperator(const CsrArray& matrix)
    : LinearOperator(
          matrix.shape(), matrix.dtype(), [matrix](const Array& x) { return matmul(matrix, x); },
          [matrix](const Array& x) { return conj(matmul(transpose(matrix), conj(x))); }) {
  matrix_ = matrix;
  takes_matrices_ = true;
}

LinearOperator::LinearOperator(const Array& matrix)
    : LinearOperator(
          matrix.shape(), matrix.dtype(), [matrix](const Array& x) { return matmul(matrix, x); },
          [matrix](const Array& x) { return conj(matmul(transpose(matrix), conj(x))); }) {
  takes_matrices_ = true;
}

Array LinearOperator::matvec(const Array& x) const {
  require_operand("matvec", shape_, shape_[1], x);
  return takes_matrices_ ? matvec_(x) : apply_by_columns("matvec", matvec_, dtype_, shape_[0], x);
}

Array LinearOperator::rmatvec(const Array& x) const {
  if (!rmatvec_)
    throw ValueError(
        "rmatvec: the operator was made without it. Give it the product with its conjugate transpose");
  require_operand("rmatvec", shape_, shape_[0], x);
  return takes_matrices_ ? rmatvec_(x) : apply_by_columns("rmatvec", rmatvec_, dtype_, shape_[1], x);
}

}  // namespace ambidex::sparse
