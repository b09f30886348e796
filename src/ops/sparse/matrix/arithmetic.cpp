// Element-wise arithmetic. The values go through the dense operations, so they follow the same rules.
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "base/shapes.hpp"
#include "base/text.hpp"
#include "ops/sparse/matrix/storage.hpp"

namespace ambidex::sparse {
namespace {

/// Calls `visit(column, p, q)` for each column that either matrix has in `row`, with its entry in each or -1.
template <class Visit>
void merge_rows(const ops::HostPattern& a, const ops::HostPattern& b, std::int64_t row, const Visit& visit) {
  const std::int64_t a_end = a.starts[row + 1];
  const std::int64_t b_end = b.starts[row + 1];
  for (std::int64_t p = a.starts[row], q = b.starts[row]; p < a_end || q < b_end;) {
    const std::int64_t in_a = p < a_end ? a.columns[p] : INT64_MAX;
    const std::int64_t in_b = q < b_end ? b.columns[q] : INT64_MAX;
    visit(std::min(in_a, in_b), in_a <= in_b ? p : -1, in_b <= in_a ? q : -1);
    p += in_a <= in_b ? 1 : 0;
    q += in_b <= in_a ? 1 : 0;
  }
}

Array values_or_zeros(const CsrArray& a, const Array& entries) {
  if (a.nnz() == 0) return zeros(entries.shape(), a.dtype());
  return where(entries >= 0, ops::gathered(a.data(), maximum(entries, 0)), 0);
}

CsrArray combine_entries(std::string_view operation, const CsrArray& a, const CsrArray& b,
                         Array (*combine)(Operand, Operand)) {
  if (a.shape() != b.shape()) {
    throw ShapeError(text("{}: sparse matrices do not broadcast, and shapes {} and {} differ", operation,
                          to_string(a.shape()), to_string(b.shape())));
  }
  const Use use(Device::cpu);
  const ops::HostPattern left(a);
  const ops::HostPattern right(b);
  const ops::HostVector<std::int64_t> lengths(operation, left.rows());
  left.for_each_row([&](std::int64_t row) {
    std::int64_t length = 0;
    merge_rows(left, right, row, [&](auto...) { ++length; });
    lengths[row] = length;
  });
  const ops::HostPattern result(operation, a.shape(), lengths);
  const ops::HostVector<std::int64_t> from_a(operation, result.entries());
  const ops::HostVector<std::int64_t> from_b(operation, result.entries());
  result.for_each_row([&](std::int64_t row) {
    std::int64_t entry = result.starts[row];
    merge_rows(left, right, row, [&](std::int64_t column, std::int64_t p, std::int64_t q) {
      from_a[entry] = p;
      from_b[entry] = q;
      result.columns.set(entry++, column);
    });
  });
  return eliminate_zeros(
      result.with_values(combine(values_or_zeros(a, from_a.array()), values_or_zeros(b, from_b.array()))));
}

/// What a dense operand holds at each entry of `a`.
Operand at_entries(std::string_view operation, const CsrArray& a, const Operand& operand) {
  const Array* dense = operand.array();
  if (dense == nullptr) return operand;
  if (!broadcasts_to(dense->shape(), a.shape())) {
    throw ShapeError(text("{}: shape {} does not broadcast to the sparse matrix's {}", operation,
                          to_string(dense->shape()), to_string(a.shape())));
  }
  if (dense->size() == 1) return reshape(*dense, {});
  if (a.nnz() == 0) return zeros({0}, dense->dtype());
  const Array matrix = dense->ndim() == 2 ? *dense : expand_dims(*dense);
  if (matrix.shape()[0] == 1) return ops::gathered(matrix[0], a.indices());
  if (matrix.shape()[1] == 1) return ops::gathered(matrix(whole, 0), a.row_indices());
  return matrix(a.row_indices(), a.indices());
}

}  // namespace

CsrArray operator+(const CsrArray& a, const CsrArray& b) { return combine_entries("add", a, b, add); }
CsrArray operator-(const CsrArray& a, const CsrArray& b) {
  return combine_entries("subtract", a, b, subtract);
}
CsrArray operator*(const CsrArray& a, const CsrArray& b) {
  return combine_entries("multiply", a, b, multiply);
}

CsrArray operator-(const CsrArray& a) { return a.with_data(negative(a.data())); }

CsrArray operator*(const CsrArray& a, const Operand& factor) {
  return a.with_data(multiply(a.data(), at_entries("multiply", a, factor)));
}

CsrArray operator*(const Operand& factor, const CsrArray& a) { return a * factor; }

CsrArray operator/(const CsrArray& a, const Operand& divisor) {
  return a.with_data(divide(a.data(), at_entries("divide", a, divisor)));
}

}  // namespace ambidex::sparse
