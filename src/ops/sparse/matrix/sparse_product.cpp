// The product of two sparse matrices, by Gustavson's method: row i of the result is the sum of the rows of b
// that row i of a names. A first pass counts each row's columns, so that the result is allocated once, and a
// second adds the terms up. A row gathers in a hash table, whose size does not depend on the matrix's width.
#include <algorithm>
#include <bit>
#include <vector>

#include "backend/sparse_arithmetic.hpp"
#include "base/dtypes.hpp"
#include "base/text.hpp"
#include "ops/operands.hpp"
#include "ops/sparse/matrix/storage.hpp"

namespace ambidex::sparse {
namespace {

/// The distinct columns of one row, each in a slot of its own.
class ColumnTable {
 public:
  /// Empties it, for a row of at most `most` columns.
  void reset(std::int64_t most) {
    const std::size_t slots = std::bit_ceil(static_cast<std::size_t>(4 * most + 2));
    shift_ = 64 - std::countr_zero(slots);
    keys_.assign(slots, -1);
    columns_.resize(most + 1);
    count_ = 0;
  }

  std::size_t slot_count() const { return keys_.size(); }
  /// In the order in which they came.
  std::span<std::int64_t> columns() { return {columns_.data(), count_}; }

  std::size_t slot_of(std::int64_t column) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    std::size_t slot = static_cast<std::uint64_t>(column) * golden_ratio >> shift_;
    // Whether a column is new cannot be predicted, so that is not a branch.
    while (std::min<std::uint64_t>(keys_[slot] ^ column, ~keys_[slot]) != 0)
      slot = (slot + 1) & (keys_.size() - 1);
    columns_[count_] = column;
    count_ += keys_[slot] < 0 ? 1 : 0;
    keys_[slot] = column;
    return slot;
  }

 private:
  std::vector<std::int64_t> keys_;  ///< -1 in a free slot.
  std::vector<std::int64_t> columns_;
  std::size_t count_ = 0;
  int shift_ = 0;
};

struct Factors {
  ops::HostPattern a;
  ops::HostPattern b;

  /// Calls `visit(column, p, q)` for each product of an entry p of a's row with an entry q of b.
  template <class Visit>
  void for_each_term(std::int64_t row, const Visit& visit) const {
    const ops::Indices columns = b.columns;
    for (std::int64_t p = a.starts[row], row_end = a.starts[row + 1]; p < row_end; ++p) {
      const std::int64_t inner = a.columns[p];
      for (std::int64_t q = b.starts[inner], end = b.starts[inner + 1]; q < end; ++q) visit(columns[q], p, q);
    }
  }
};

/// Replaces the number of terms in each row by the number of its columns.
void count_columns(const Factors& factors, std::int64_t width, std::int64_t terms,
                   std::span<std::int64_t> lengths) {
  ops::for_row_runs(std::ssize(lengths), terms, [&](std::int64_t begin, std::int64_t end) {
    ColumnTable table;
    for (std::int64_t row = begin; row < end; ++row) {
      if (factors.a.length(row) < 2) continue;
      table.reset(std::min(lengths[row], width));
      factors.for_each_term(row, [&](std::int64_t column, auto...) { table.slot_of(column); });
      lengths[row] = std::ssize(table.columns());
    }
  });
}

template <class T>
void add_up_rows(const Factors& factors, const T* a, const T* b, std::int64_t terms,
                 const ops::HostPattern& result, T* values) {
  ops::for_row_runs(result.rows(), terms, [&](std::int64_t begin, std::int64_t end) {
    ColumnTable table;
    std::vector<T> sums;
    for (std::int64_t row = begin; row < end; ++row) {
      table.reset(result.length(row));
      sums.assign(table.slot_count(), T{});
      factors.for_each_term(row, [&](std::int64_t column, std::int64_t p, std::int64_t q) {
        T& total = sums[table.slot_of(column)];
        total = backend::add_product(total, a[p], b[q]);
      });
      std::ranges::sort(table.columns());
      std::int64_t entry = result.starts[row];
      for (const std::int64_t column : table.columns()) {
        result.columns.set(entry, column);
        values[entry++] = sums[table.slot_of(column)];
      }
    }
  });
}

}  // namespace

CsrArray matmul(const CsrArray& a, const CsrArray& b) {
  if (a.shape()[1] != b.shape()[0]) {
    throw ShapeError(text("matmul: inner dimensions differ: {} and {}. Transpose one operand?",
                          to_string(a.shape()), to_string(b.shape())));
  }
  const Use use(Device::cpu);
  const Factors factors = {ops::HostPattern(a), ops::HostPattern(b)};
  const ops::HostVector<std::int64_t> lengths("matmul", a.shape()[0]);
  std::int64_t terms = 0;
  std::int64_t least_entries = 0;
  for (std::int64_t row = 0; row < a.shape()[0]; ++row) {
    std::int64_t length = 0;
    std::int64_t longest = 0;
    for (std::int64_t p = factors.a.starts[row], end = factors.a.starts[row + 1]; p < end; ++p) {
      length += factors.b.length(factors.a.columns[p]);
      longest = std::max(longest, factors.b.length(factors.a.columns[p]));
    }
    lengths[row] = length;
    terms += length;
    least_entries += longest;
  }
  const DType dtype = result_type(a.dtype(), b.dtype());
  // A dense row and column make a dense product. Asking for its least size refuses that before it is counted.
  static_cast<void>(ops::HostElements("matmul", {least_entries}, dtype));
  count_columns(factors, b.shape()[1], terms, lengths);

  const ops::HostPattern result("matmul", {a.shape()[0], b.shape()[1]}, lengths);
  const ops::HostElements left(ops::cast(a.data(), dtype));
  const ops::HostElements right(ops::cast(b.data(), dtype));
  const ops::HostElements values("matmul", {result.entries()}, dtype);
  visit_floating(dtype, [&]<class T>(T) {
    add_up_rows(factors, left.data<T>(), right.data<T>(), terms, result, values.data<T>());
  });
  return eliminate_zeros(result.with_values(values.array()));
}

}  // namespace ambidex::sparse
