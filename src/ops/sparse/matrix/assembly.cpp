// Sparse matrices from lists of entries, whose indices are checked here and trusted from then on.
#include <algorithm>
#include <complex>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/indexing.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/operands.hpp"
#include "ops/sparse/matrix/storage.hpp"

namespace ambidex {
namespace ops {
namespace {

constexpr std::string_view assembling = "csr_array";

/// One of the values that add up to an entry.
struct Term {
  std::int64_t column;
  std::int64_t source;  ///< Its place among the values, which also fixes the order of a sum.

  bool operator<(const Term& other) const {
    return column < other.column || (column == other.column && source < other.source);
  }
};

/// Adds in double precision, so that many repeats cost single precision nothing.
template <class T>
void add_terms(const Term* term, const Term* end, const T* values, const HostPattern& pattern,
               std::int64_t entry, T* sums) {
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>;
  for (; term != end; ++entry) {
    const std::int64_t column = term->column;
    Wide total = values[term->source];
    while (++term != end && term->column == column) total += Wide(values[term->source]);
    pattern.columns.set(entry, column);
    sums[entry] = static_cast<T>(total);
  }
}

sparse::CsrArray sum_terms(std::string_view operation, const Shape& shape, Indices starts,
                           std::span<Term> terms, const Array& values) {
  const auto row_of = [&](std::int64_t row) {
    return terms.subspan(starts[row], starts[row + 1] - starts[row]);
  };
  const HostVector<std::int64_t> lengths(operation, shape[0]);
  for_row_runs(shape[0], std::ssize(terms), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t row = begin; row < end; ++row) {
      const std::span<Term> own = row_of(row);
      std::sort(own.begin(), own.end());
      std::int64_t length = 0;
      for (std::size_t k = 0; k < own.size(); ++k)
        length += k == 0 || own[k].column != own[k - 1].column ? 1 : 0;
      lengths[row] = length;
    }
  });
  const HostPattern pattern(operation, shape, lengths);
  const DType dtype = entry_type(values.dtype());
  const HostElements given(cast(values, dtype));
  const HostElements sums(operation, {pattern.entries()}, dtype);
  const auto add_as = [&]<class T>(T) {
    pattern.for_each_row([&](std::int64_t row) {
      const std::span<Term> own = row_of(row);
      add_terms(own.data(), own.data() + own.size(), given.data<T>(), pattern, pattern.starts[row],
                sums.data<T>());
    });
  };
  switch (dtype) {
    case DType::float32: add_as(float{}); break;
    case DType::float64: add_as(double{}); break;
    case DType::complex64: add_as(std::complex<float>{}); break;
    default: add_as(std::complex<double>{});
  }
  return pattern.with_values(sums.array());
}

/// A vector of indices as int32 or int64, in memory that other code cannot change once it is checked.
Array index_vector(std::string_view role, const Array& given) {
  require_vector(assembling, role, given);
  if (given.size() > 0 && !is_integer(given.dtype())) {
    throw DTypeError(text("csr_array: {} must be integers, but they are {}. Convert them with astype", role,
                          to_string(given.dtype())));
  }
  if (given.dtype() == DType::uint64) return engine::stored(cast(minimum(given, INT64_MAX), DType::int64));
  const Array indices = given.dtype() == DType::int32 ? given : cast(given, DType::int64);
  return engine::is_exposed(indices) ? engine::packed_copy(indices) : engine::stored(indices);
}

void require_one_each(std::string_view role, const Array& indices, const Array& data) {
  require_vector(assembling, "the data", data);
  if (indices.size() != data.size())
    throw ShapeError(text("csr_array: there are {} values, but {} {}", data.size(), indices.size(), role));
}

std::int64_t extent_holding(const Array& indices) {
  if (indices.size() == 0) throw ValueError("csr_array: with no entries, the shape must be given");
  return std::clamp<std::int64_t>(max(indices).item<std::int64_t>(), 0, INT64_MAX - 1) + 1;
}

void require_within(std::string_view axis, const Array& indices, std::int64_t extent) {
  if (indices.size() == 0 ||
      (min(indices).item<std::int64_t>() >= 0 && max(indices).item<std::int64_t>() < extent))
    return;
  const auto position = argmax((indices < 0) | (cast(indices, DType::int64) >= extent)).item<std::int64_t>();
  throw IndexError(
      text("csr_array: the {0} index at position {1} is {2}, but the matrix has {3} {0}s, counted from 0",
           axis, position, indices[position].item<std::int64_t>(), extent));
}

void require_row_starts(Indices starts, std::int64_t rows, std::int64_t entries) {
  if (starts[0] != 0)
    throw IndexError(text("csr_array: indptr starts with {}, but must start with 0", starts[0]));
  for (std::int64_t row = 1; row <= rows; ++row) {
    if (starts[row] < starts[row - 1])
      throw IndexError(
          text("csr_array: indptr falls from {} to {} at position {}", starts[row - 1], starts[row], row));
    if (starts[row] > entries)
      throw IndexError(text("csr_array: indptr is {} at position {}, but there are {} entries", starts[row],
                            row, entries));
  }
}

bool has_ascending_rows(std::int64_t rows, Indices starts, Indices columns) {
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t k = starts[row] + 1, end = starts[row + 1]; k < end; ++k) {
      if (columns[k] <= columns[k - 1]) return false;
    }
  }
  return true;
}

sparse::CsrArray copy_rows(const Shape& shape, Indices starts, Indices columns, const Array& values) {
  const HostVector<std::int64_t> lengths(assembling, shape[0]);
  for (std::int64_t row = 0; row < shape[0]; ++row) lengths[row] = starts[row + 1] - starts[row];
  const HostPattern pattern(assembling, shape, lengths);
  for_row_runs(pattern.entries(), 0, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) pattern.columns.set(k, columns[k]);
  });
  return pattern.with_values(values);
}

/// A counting sort by row, which keeps the order of each row's terms.
sparse::CsrArray assemble(const Shape& shape, Indices rows, Indices columns, const Array& values) {
  const std::int64_t count = values.size();
  const HostElements memory(assembling, {shape[0] + 2}, DType::int64);
  // Row i's cursor is one place further on than its start, so it ends as the start of the next row.
  const std::span places(memory.data<std::int64_t>(), shape[0] + 2);
  std::ranges::fill(places, 0);
  for (std::int64_t k = 0; k < count; ++k) ++places[rows[k] + 2];
  for (std::size_t row = 1; row < places.size(); ++row) places[row] += places[row - 1];
  const HostVector<Term> terms(assembling, count);
  for (std::int64_t k = 0; k < count; ++k) terms[places[rows[k] + 1]++] = {columns[k], k};
  return sum_terms(assembling, shape, Indices(memory), terms, values);
}

}  // namespace

sparse::CsrArray sum_repeats(std::string_view operation, const Shape& shape, Indices starts, Indices columns,
                             const Array& values) {
  const HostVector<Term> terms(operation, values.size());
  for_row_runs(values.size(), 0, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) terms[k] = {columns[k], k};
  });
  return sum_terms(operation, shape, starts, terms, values);
}

}  // namespace ops

namespace sparse {

CsrArray from_coordinates(const Array& data, const Array& rows, const Array& columns,
                          const std::optional<Shape>& shape) {
  const Use use(Device::cpu);
  const ops::HostElements own_rows(ops::index_vector("the row indices", rows));
  const ops::HostElements own_columns(ops::index_vector("the column indices", columns));
  ops::require_one_each("row indices", rows, data);
  ops::require_one_each("column indices", columns, data);
  const Shape extents =
      shape ? *shape : Shape{ops::extent_holding(own_rows.array()), ops::extent_holding(own_columns.array())};
  ops::require_sparse_shape(ops::assembling, extents);
  ops::require_within("row", own_rows.array(), extents[0]);
  ops::require_within("column", own_columns.array(), extents[1]);
  return ops::assemble(extents, ops::Indices(own_rows), ops::Indices(own_columns), data);
}

CsrArray from_csr(const Array& data, const Array& indices, const Array& indptr,
                  const std::optional<Shape>& shape) {
  const Use use(Device::cpu);
  const ops::HostElements own_starts(ops::index_vector("the row starts", indptr));
  const ops::HostElements own_columns(ops::index_vector("the column indices", indices));
  ops::require_one_each("column indices", indices, data);
  const Shape extents =
      shape ? *shape
            : Shape{std::max<std::int64_t>(indptr.size() - 1, 0), ops::extent_holding(own_columns.array())};
  ops::require_sparse_shape(ops::assembling, extents);
  if (indptr.size() != extents[0] + 1) {
    throw ShapeError(text("csr_array: {} rows need an indptr of {} elements, but it has {}", extents[0],
                          extents[0] + 1, indptr.size()));
  }
  const ops::Indices starts(own_starts);
  const ops::Indices columns(own_columns);
  ops::require_row_starts(starts, extents[0], data.size());
  const Slice used = {0, starts[extents[0]]};  // Like SciPy and MATLAB, it takes any others for spare room.
  ops::require_within("column", own_columns.array()[used], extents[1]);
  if (ops::has_ascending_rows(extents[0], starts, columns))
    return ops::copy_rows(extents, starts, columns, data[used]);
  return ops::sum_repeats(ops::assembling, extents, starts, columns, data[used]);
}

CsrArray from_dense(const Array& matrix) {
  ops::require_sparse_shape(ops::assembling, matrix.shape());
  const std::vector<Array> places = nonzero(matrix);
  return from_coordinates(matrix(places[0], places[1]), places[0], places[1], matrix.shape());
}

Array to_dense(const CsrArray& a) {
  Array dense = zeros(a.shape(), a.dtype());
  if (a.nnz() > 0) dense.set({a.row_indices(), a.indices()}, a.data());
  return dense;
}

}  // namespace sparse
}  // namespace ambidex
