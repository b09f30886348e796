// Distinct values, and counts and sums by position.
#include <algorithm>

#include "ambidex/indexing.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/sorting.hpp"
#include "ambidex/statistics.hpp"
#include "tables.hpp"

namespace ambidex::matlab {
namespace {

bool is_row(const Array& x) { return x.ndim() == 2 && extent(x, 0) == 1; }
Array oriented(const Array& list, bool as_row) { return as_row ? with_size(list, {1, list.size()}) : list; }

void give_linear_indices(Call& call) {
  const std::vector<std::int64_t> size = call.integers(0);
  if (size.size() != call.count() - 1) unsupported("a number of subscripts other than that of dimensions");
  Array total = ones(call.array(1).shape());
  double stride = 1;
  for (std::size_t i = 0; i < size.size(); ++i) {
    if (call.array(i + 1).shape() != total.shape()) refuse_sizes(total, call.array(i + 1));
    total = total + floating(positions_below(call.array(i + 1), size[i])) * stride;
    stride *= static_cast<double>(size[i]);
  }
  call.give({total, true});
}

void give_accumulated(Call& call) {
  call.require_arrays();
  if (call.has(3) || (call.has(4) && call.number(4) != 0)) unsupported("a fill value");
  const Array subscripts = call.array(0);
  const Array values = flat(floating(call.array(1)));
  if (subscripts.size() == 0 || subscripts.ndim() > 2 || is_integer(call.array(1).dtype()) ||
      (values.size() != 1 && values.size() != extent(subscripts, 0)))
    unsupported("this form");
  const std::int64_t rank = extent(subscripts, 1);
  Shape size;
  for (std::int64_t i = 0; i < rank; ++i) {
    const auto highest = max(real(floating(subscripts[i]))).item<double>();
    if (!(highest >= 1 && highest <= 0x1p53)) throw IndexError("subscripts must be positive whole numbers");
    size.push_back(static_cast<std::int64_t>(highest));
  }
  const Shape wanted = call.has(2) ? Shape(call.integers(2)) : size;
  const bool is_list = rank == 1 && wanted.size() == 2 && std::ranges::min(wanted) == 1;
  if (!is_list && (wanted.size() != size.size() || std::ranges::min(wanted) < 1)) unsupported("this size");
  size = is_list ? Shape{std::ranges::max(wanted)} : wanted;
  std::vector<Index> positions;
  for (std::int64_t i = rank; i-- > 0;) positions.emplace_back(positions_below(subscripts[i], size[i]));
  Array totals = zeros(reversed(size), values.dtype());
  scatter_add(totals, positions, values);
  call.give(with_size(totals, wanted));
}

void give_unique(Call& call) {
  const bool last = call.take("last");
  if (!last) call.take("first");
  call.take("sorted");
  call.finish_options(1);
  const Array x = call.array(0);
  if (x.size() == 0 || is_complex(x.dtype())) unsupported("an empty or complex array");
  if (call.wanted == 1) return call.give(oriented(unique_values(flat(x)), is_row(x)));
  const Unique found = unique_all(flat(x));
  // The sort is stable, so each run of equal values ends with the last of them.
  const Array places = last ? take(argsort(flat(x)), cumulative_sum(found.counts) - 1) : found.indices;
  call.give(oriented(found.values, is_row(x)));
  call.give({floating(places + 1), true});
  call.give({floating(found.inverse_indices + 1), true});
}

void give_bin_counts(Call& call) {
  const Array given = real_input(call, 0);
  const DType dtype = joined_type(given.dtype(), real_input(call, 1).dtype());
  const Array x = convert(flat(given), dtype);
  const Array edges = convert(flat(call.array(1)), dtype);
  if (!is_vector(given) || given.size() == 1 || !ascends(edges))
    unsupported("a matrix, or edges that do not ascend,");
  // The last bin holds only what equals the last edge, and bin 0 whatever lies outside.
  const Array bins = where(x <= edges[-1], searchsorted(edges, x, Side::right), 0);
  const Array counts = bincount(bins, std::nullopt, edges.size() + 1)[Slice{1, edges.size() + 1}];
  call.give({oriented(floating(counts), is_row(given)), true});
  call.give({reshape(floating(bins), given.shape()), true});
}

}  // namespace

void add_binning(Operations& table) {
  table["sub2ind"] = {2, many, give_linear_indices};
  table["accumarray"] = {2, 5, give_accumulated};
  table["unique"] = {1, 3, give_unique};
  table["histc"] = {2, 2, give_bin_counts};
}

}  // namespace ambidex::matlab
