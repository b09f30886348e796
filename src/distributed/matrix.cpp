// A rank's own part of a matrix. Nothing here communicates.
#include <limits>

#include "ambidex/creation.hpp"
#include "ambidex/indexing.hpp"
#include "ambidex/manipulation.hpp"
#include "base/text.hpp"
#include "distributed/layout.hpp"

namespace ambidex::distributed {
namespace {

Array own_indices(const Axis& axis) {
  return generate({axis.count()}, DType::int64, [&](void* data) {
    for (std::int64_t i = 0; i < axis.count(); ++i)
      static_cast<std::int64_t*>(data)[i] = axis.to_global(i, axis.own);
  });
}

void require_broadcast(std::string_view what, const Shape& from, const Shape& to) {
  bool fits = from.size() <= to.size();
  for (std::size_t i = 1; fits && i <= from.size(); ++i)
    fits = from[from.size() - i] == 1 || from[from.size() - i] == to[to.size() - i];
  if (fits) return;
  throw ShapeError(text("distributed matrix: {} of shape {} cannot broadcast to {}", what, to_string(from),
                        to_string(to)));
}

/// The transpose of `x` as an operand of a matrix, or of a vector, with both axes present.
Array as_transposed(const Array& x, bool is_for_vector) {
  if (x.ndim() == 2) return ambidex::transpose(x);
  return reshape(x, is_for_vector ? Shape{1, x.size()} : Shape{x.size(), 1});
}

}  // namespace

Layout::Layout(const Grid& grid, const Shape& shape) {
  if (shape.empty() || shape.size() > 2 || std::min(shape[0], shape.back()) < 0) {
    throw ShapeError(
        text("distributed matrix: shape {} is not that of a matrix or a vector", to_string(shape)));
  }
  const GridOptions& options = grid.options();
  rows = {shape[0], options.block, options.rows, grid.rank() / options.columns};
  columns = {shape.size() == 2 ? shape[1] : 1, options.block, options.columns, grid.rank() % options.columns};
  // ScaLAPACK counts in 32 bits, and adds a block or a panel to its indices.
  constexpr std::int64_t longest_side = 1 << 30;
  if (std::max(rows.extent, columns.extent) > longest_side)
    throw ShapeError(text("distributed matrix: shape {} has a side above 2^30", to_string(shape)));
  if (rows.count(0) * columns.count(0) > std::numeric_limits<int>::max()) {
    throw ShapeError(
        text("distributed matrix: shape {} leaves {} x {} elements to one rank, and ScaLAPACK "
             "can count only to 2^31. Use more ranks",
             to_string(shape), rows.count(0), columns.count(0)));
  }
}

Matrix::Matrix(Grid grid, Shape shape, const Array& local)
    : grid_(std::move(grid)), shape_(std::move(shape)) {
  const Layout layout(*this);
  const bool is_vector = shape_.size() == 1;
  Shape own = {layout.rows.count(), layout.columns.count()};
  if (is_vector) own = {own[0] * own[1]};
  require_broadcast("this rank's part", local.shape(), own);
  aligned_ = is_vector && own[0] == 0 ? ambidex::zeros(layout.aligned_shape(), local.dtype())
                                      : broadcast_to(as_transposed(local, is_vector), layout.aligned_shape());
}

Array Matrix::row_indices() const {
  const Layout layout(*this);
  return shape_.size() == 1 && layout.columns.count() == 0 ? ambidex::zeros({0}, DType::int64)
                                                           : own_indices(layout.rows);
}

Array Matrix::column_indices() const { return own_indices(Layout(*this).columns); }

Array Matrix::local() const {
  return shape_.size() == 1 ? reshape(aligned_, {aligned_.size()}) : ambidex::transpose(aligned_);
}

Array Matrix::align(const Matrix& operand) const {
  require_one_grid("distributed matrix", *this, operand);
  if (operand.shape_ != shape_) {
    throw ShapeError(text("distributed matrix: shapes {} and {} differ. To broadcast one, gather it first",
                          to_string(shape_), to_string(operand.shape_)));
  }
  return operand.aligned_;
}

Array Matrix::align(const Array& operand) const {
  require_broadcast("an array", operand.shape(), shape_);
  const Layout layout(*this);
  Array part = as_transposed(operand, shape_.size() == 1);
  if (part.shape()[0] != 1) part = take(part, own_indices(layout.columns), 0);
  if (part.shape()[1] != 1) part = take(part, own_indices(layout.rows), 1);
  return part;
}

Matrix Matrix::with_aligned(const Array& elements) const {
  require_broadcast("the result of element-wise work", elements.shape(), aligned_.shape());
  Matrix result = *this;
  result.aligned_ =
      elements.shape() == aligned_.shape() ? elements : broadcast_to(elements, aligned_.shape());
  return result;
}

Matrix zeros(const Grid& grid, const Shape& shape, DType dtype) {
  return {grid, shape, ambidex::zeros({}, dtype)};
}

Matrix as_columns(const Matrix& x) { return x.shape().size() == 2 ? x : resized(x, {x.shape()[0], 1}); }

Matrix resized(const Matrix& x, const Shape& shape) {
  const Matrix model = zeros(x.grid(), shape, x.dtype());
  Array elements = x.align(x);
  const Shape from = elements.shape();
  const Shape to = Layout(model).aligned_shape();
  if (from == to) return model.with_aligned(elements);
  const Shape kept = {std::min(from[0], to[0]), std::min(from[1], to[1])};
  elements = elements(Slice{0, kept[0]}, Slice{0, kept[1]});
  return model.with_aligned(kept == to ? elements
                                       : pad(elements, {0, 0}, {to[0] - kept[0], to[1] - kept[1]}));
}

Array aligned_rows(const Matrix& x) { return expand_dims(own_indices(Layout(x).rows), 0); }
Array aligned_columns(const Matrix& x) { return expand_dims(x.column_indices(), 1); }

Matrix distribute(const Grid& grid, const Array& whole) {
  const Matrix model = zeros(grid, whole.shape(), whole.dtype());
  return model.with_aligned(model.align(whole));
}

Matrix from_function(const Grid& grid, const Shape& shape,
                     const std::function<Array(const Array& i, const Array& j)>& element) {
  const Matrix model = zeros(grid, shape, DType::float64);
  return model.with_aligned(element(aligned_rows(model), aligned_columns(model)));
}

Matrix astype(const Matrix& x, DType dtype) {
  return x.dtype() == dtype ? x : x.with_aligned(ambidex::astype(x.align(x), dtype));
}

std::string describe(const Matrix& x) {
  return text("a {} matrix of shape {}", to_string(x.dtype()), to_string(x.shape()));
}

void require_one_grid(std::string_view operation, const Matrix& a, const Matrix& b) {
  if (a.grid() != b.grid())
    throw ValueError(text("{}: the operands lie on different grids. Make both with one Grid", operation));
}

}  // namespace ambidex::distributed
