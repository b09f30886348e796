// Distinct values: sort, then keep the first of each run of equal ones.
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/sorting.hpp"
#include "ops/indexing/selection.hpp"

namespace ambidex {
namespace {

/// Whether each element of a sorted vector differs from the one before it.
Array run_starts(const Array& sorted) {
  if (sorted.size() == 0) return zeros({0}, DType::boolean);
  return concat({ones({1}, DType::boolean), sorted[Slice{.start = 1}] != sorted[Slice{.stop = -1}]});
}

Array run_lengths(const Array& starts) {
  return diff(ops::true_positions(starts), 0, 1, std::nullopt, full({1}, starts.size()));
}

Unique with_inverse(const Array& x, bool everything) {
  const Array elements = reshape(x, {-1});
  const Array order = argsort(elements);
  const Array sorted = ops::pick_along(elements, order, 0);
  const Array starts = run_starts(sorted);
  Array inverse = zeros(elements.shape(), DType::int64);
  inverse.set({order}, cumulative_sum(starts) - 1);
  Unique result = {.values = ops::keep_where(sorted, starts), .inverse_indices = reshape(inverse, x.shape())};
  if (everything) {
    result.indices = ops::keep_where(order, starts);
    result.counts = run_lengths(starts);
  }
  return result;
}

}  // namespace

Array unique_values(const Array& x) {
  const Array sorted = sort(reshape(x, {-1}));
  return ops::keep_where(sorted, run_starts(sorted));
}

Unique unique_counts(const Array& x) {
  const Array sorted = sort(reshape(x, {-1}));
  const Array starts = run_starts(sorted);
  return {.values = ops::keep_where(sorted, starts), .counts = run_lengths(starts)};
}

Unique unique_inverse(const Array& x) { return with_inverse(x, false); }

Unique unique_all(const Array& x) { return with_inverse(x, true); }

}  // namespace ambidex
