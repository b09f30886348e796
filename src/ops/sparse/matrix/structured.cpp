// Sparse matrices with a regular structure: diagonals and Kronecker products.
#include <algorithm>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "base/shapes.hpp"
#include "base/text.hpp"
#include "ops/operands.hpp"
#include "ops/sparse/matrix/storage.hpp"

namespace ambidex::sparse {
namespace {

/// The rows and columns of a diagonal, and the values that lie there.
struct Band {
  Array rows;
  Array columns;
  Array values;
};

Band place_diagonal(const Shape& shape, std::int64_t offset, const Array& given) {
  if (offset < -shape[0] || offset > shape[1])
    throw ValueError(text("diags: the offset {} lies outside shape {}", offset, to_string(shape)));
  const std::int64_t first_row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t first_column = std::max<std::int64_t>(offset, 0);
  const std::int64_t length = std::min(shape[0] - first_row, shape[1] - first_column);
  if (given.ndim() > 1 || (given.size() < length && given.size() != 1)) {
    throw ShapeError(text("diags: diagonal {} of shape {} has {} elements, but its values have shape {}",
                          offset, to_string(shape), length, to_string(given.shape())));
  }
  const DType indices = ops::index_type(shape, 0);
  return {arange(first_row, first_row + length, 1, indices),
          arange(first_column, first_column + length, 1, indices),
          given.size() == 1 ? broadcast_to(reshape(given, {1}), {length}) : given[Slice{0, length}]};
}

Shape square_holding(const std::vector<Array>& diagonals, const std::vector<std::int64_t>& offsets) {
  if (diagonals.empty() || diagonals[0].ndim() == 0)
    throw ValueError("diags: the shape must be given, unless the first diagonal is a vector");
  const std::int64_t order =
      diagonals[0].size() + std::abs(std::clamp(offsets[0], INT64_MIN / 2, INT64_MAX / 2));
  return {order, order};
}

std::int64_t kron_count(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product))
    throw ShapeError(
        text("kron: the result would have {} times {} rows, columns or entries, which is too many", a, b));
  return product;
}

}  // namespace

CsrArray diags(const std::vector<Array>& diagonals, const std::vector<std::int64_t>& offsets,
               const std::optional<Shape>& shape) {
  if (diagonals.size() != offsets.size())
    throw ValueError(text("diags: there are {} diagonals, but {} offsets", diagonals.size(), offsets.size()));
  std::vector<std::int64_t> sorted = offsets;
  std::ranges::sort(sorted);
  if (const auto repeat = std::ranges::adjacent_find(sorted); repeat != sorted.end())
    throw ValueError(text("diags: the offset {} is repeated. Add its diagonals up first", *repeat));
  const Shape extents = shape ? *shape : square_holding(diagonals, offsets);
  ops::require_sparse_shape("diags", extents);
  if (diagonals.empty()) return CsrArray(extents);

  const Use use(Device::cpu);
  std::vector<Array> rows;
  std::vector<Array> columns;
  std::vector<Array> values;
  for (std::size_t i = 0; i < diagonals.size(); ++i) {
    const Band band = place_diagonal(extents, offsets[i], diagonals[i]);
    rows.push_back(band.rows);
    columns.push_back(band.columns);
    values.push_back(band.values);
  }
  return eliminate_zeros(from_coordinates(concat(values), concat(rows), concat(columns), extents));
}

CsrArray eye(std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t k, DType dtype) {
  const Shape shape = {rows, columns.value_or(rows)};
  ops::require_sparse_shape("eye", shape);
  return diags({asarray(1, dtype)}, {std::clamp(k, -shape[0], shape[1])}, shape);
}

CsrArray kron(const CsrArray& a, const CsrArray& b) {
  const Shape shape = {kron_count(a.shape()[0], b.shape()[0]), kron_count(a.shape()[1], b.shape()[1])};
  ops::require_sparse_shape("kron", shape);
  const Use use(Device::cpu);
  const ops::HostVector<std::int64_t> from_a("kron", kron_count(a.nnz(), b.nnz()));
  const ops::HostVector<std::int64_t> from_b("kron", std::ssize(from_a));
  const ops::HostPattern outer(a);
  const ops::HostPattern inner(b);
  const ops::HostVector<std::int64_t> lengths("kron", shape[0]);
  for (std::int64_t i = 0; i < outer.rows() && inner.rows() > 0; ++i) {
    for (std::int64_t j = 0; j < inner.rows(); ++j)
      lengths[i * inner.rows() + j] = outer.length(i) * inner.length(j);
  }
  const ops::HostPattern result("kron", shape, lengths);
  result.for_each_row([&, block_width = b.shape()[1]](std::int64_t row) {
    const std::int64_t i = row / inner.rows();
    const std::int64_t j = row % inner.rows();
    std::int64_t entry = result.starts[row];
    for (std::int64_t p = outer.starts[i]; p < outer.starts[i + 1] && inner.length(j) > 0; ++p) {
      for (std::int64_t q = inner.starts[j]; q < inner.starts[j + 1]; ++q, ++entry) {
        result.columns.set(entry, outer.columns[p] * block_width + inner.columns[q]);
        from_a[entry] = p;
        from_b[entry] = q;
      }
    }
  });
  return result.with_values(ops::gathered(a.data(), from_a.array()) *
                            ops::gathered(b.data(), from_b.array()));
}

}  // namespace ambidex::sparse
