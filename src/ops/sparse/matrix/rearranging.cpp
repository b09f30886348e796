// Moving and picking entries. Each function works out a new pattern, and where each of its entries comes
// from.
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/graph/lock.hpp"
#include "ops/operands.hpp"
#include "ops/sparse/matrix/storage.hpp"

namespace ambidex {
namespace ops {
namespace {

/// The int64 positions that `index` picks along an axis.
Array picked_positions(std::int64_t extent, const Index& index) {
  const Array positions = arange(extent)[index];
  if (positions.ndim() > 1) {
    throw IndexError(text("index: a sparse matrix has two axes, so an index cannot give one of them shape {}",
                          to_string(positions.shape())));
  }
  return reshape(positions, {positions.size()});
}

/// The place of the entry at (row, column), or -1.
std::int64_t find_entry(const HostPattern& pattern, std::int64_t row, std::int64_t column) {
  const std::int64_t end = pattern.starts[row + 1];
  std::int64_t low = pattern.starts[row];
  for (std::int64_t high = end; low < high;) {
    const std::int64_t middle = low + (high - low) / 2;
    if (pattern.columns[middle] < column) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < end && pattern.columns[low] == column ? low : -1;
}

}  // namespace

sparse::CsrArray transposed_once(const sparse::CsrArray& a) {
  const Use use(Device::cpu);
  const HostPattern given(a);
  const HostVector<std::int64_t> places("transpose", a.shape()[1], 0);
  for (std::int64_t k = 0; k < given.entries(); ++k) ++places[given.columns[k]];
  const HostPattern result("transpose", {a.shape()[1], a.shape()[0]}, places);
  for (std::int64_t row = 0; row < result.rows(); ++row) places[row] = result.starts[row];
  const HostVector<std::int64_t> sources("transpose", given.entries());
  for (std::int64_t row = 0; row < given.rows(); ++row) {
    for (std::int64_t k = given.starts[row], end = given.starts[row + 1]; k < end; ++k) {
      const std::int64_t place = places[given.columns[k]]++;
      result.columns.set(place, row);
      sources[place] = k;
    }
  }
  return result.with_values(gathered(a.data(), sources.array()));
}

bool is_symmetric(const sparse::CsrArray& a, bool conjugate) {
  if (a.shape()[0] != a.shape()[1]) return false;
  const Use use(Device::cpu);
  const sparse::CsrArray other = transposed_once(a);
  return all(a.indptr() == other.indptr()).item<bool>() && all(a.indices() == other.indices()).item<bool>() &&
         all(a.data() == (conjugate ? conj(other.data()) : other.data())).item<bool>();
}

}  // namespace ops

namespace sparse {

CsrArray transpose(const CsrArray& a) {
  std::optional<CsrArray>& kept = ops::CsrAccess::state(a).transposed;
  const engine::Lock lock;
  if (!kept) kept = ops::transposed_once(a);
  return *kept;
}

CsrArray eliminate_zeros(const CsrArray& a) {
  const Use use(Device::cpu);
  const ops::HostElements flags(a.data() != 0);
  if (all(flags.array()).item<bool>()) return a;
  const auto* keeps = flags.data<std::uint8_t>();
  const ops::HostPattern given(a);
  const ops::HostVector<std::int64_t> lengths("eliminate_zeros", given.rows());
  given.for_each_row([&](std::int64_t row) {
    lengths[row] = std::count(keeps + given.starts[row], keeps + given.starts[row + 1], 1);
  });
  const ops::HostPattern result("eliminate_zeros", a.shape(), lengths);
  given.for_each_row([&](std::int64_t row) {
    std::int64_t entry = result.starts[row];
    for (std::int64_t k = given.starts[row], end = given.starts[row + 1]; k < end; ++k) {
      if (keeps[k] != 0) result.columns.set(entry++, given.columns[k]);
    }
  });
  return result.with_values(a.data()[flags.array()]);
}

CsrArray take_rows(const CsrArray& a, const Index& rows) {
  const Use use(Device::cpu);
  const ops::HostElements positions(ops::picked_positions(a.shape()[0], rows));
  const auto* picked = positions.data<std::int64_t>();
  const ops::HostPattern given(a);
  const ops::HostVector<std::int64_t> lengths("index", positions.array().size());
  for (std::size_t row = 0; row < lengths.size(); ++row) lengths[row] = given.length(picked[row]);
  const ops::HostPattern result("index", {std::ssize(lengths), a.shape()[1]}, lengths);
  const ops::HostVector<std::int64_t> sources("index", result.entries());
  result.for_each_row([&](std::int64_t row) {
    std::int64_t source = given.starts[picked[row]];
    for (std::int64_t k = result.starts[row], end = result.starts[row + 1]; k < end; ++k, ++source) {
      result.columns.set(k, given.columns[source]);
      sources[k] = source;
    }
  });
  return result.with_values(ops::gathered(a.data(), sources.array()));
}

CsrArray take_columns(const CsrArray& a, const Index& columns) {
  return ops::transposed_once(take_rows(ops::transposed_once(a), columns));
}

Array elements(const CsrArray& a, const Array& rows, const Array& columns) {
  const Use use(Device::cpu);
  const std::vector<Array> places =
      broadcast_arrays({arange(a.shape()[0])[rows], arange(a.shape()[1])[columns]});
  const Shape& shape = places[0].shape();
  if (a.nnz() == 0) return zeros(shape, a.dtype());
  const ops::HostElements own_rows(places[0]);
  const ops::HostElements own_columns(places[1]);
  const ops::HostElements sources("index", shape, DType::int64);
  const ops::HostPattern pattern(a);
  ops::for_row_runs(places[0].size(), 0, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      sources.data<std::int64_t>()[i] =
          ops::find_entry(pattern, own_rows.data<std::int64_t>()[i], own_columns.data<std::int64_t>()[i]);
    }
  });
  const Array found = where(sources.array() >= 0, ops::gathered(a.data(), maximum(sources.array(), 0)), 0);
  eval(found);
  return found;
}

Array diagonal(const CsrArray& a, std::int64_t k) {
  const std::int64_t offset = std::clamp(k, -a.shape()[0], a.shape()[1]);
  const std::int64_t row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t column = std::max<std::int64_t>(offset, 0);
  const std::int64_t length = std::min(a.shape()[0] - row, a.shape()[1] - column);
  return elements(a, arange(row, row + length), arange(column, column + length));
}

}  // namespace sparse
}  // namespace ambidex
