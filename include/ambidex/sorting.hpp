// Sorting, searching and distinct values. NaN counts as the largest value, and the two zeros as equal.
// Complex numbers are ordered by their real parts, then by their imaginary parts.
#pragma once

#include <optional>
#include <vector>

#include "ambidex/array.hpp"

namespace ambidex {

enum class Order { ascending, descending };

/// Equal values keep their order, in either direction.
Array sort(const Array& x, int axis = -1, Order order = Order::ascending);

/// The int64 positions along `axis` from which `sort` takes its values.
Array argsort(const Array& x, int axis = -1, Order order = Order::ascending);

/// Has at each of `ranks` along `axis` the value that `sort` would put there, with none larger before it and
/// none smaller after it. The order is otherwise unspecified, and may differ between devices.
Array partition(const Array& x, const std::vector<std::int64_t>& ranks, int axis = -1);

/// The int64 positions along `axis` from which a partition can take its values.
Array argpartition(const Array& x, const std::vector<std::int64_t>& ranks, int axis = -1);

/// Whether a value is placed before the entries that equal it, or after them.
enum class Side { left, right };

/// Where each of `values` belongs in the ascending real vector `sorted`, or in `take(sorted, *sorter)`.
Array searchsorted(const Array& sorted, Operand values, Side side = Side::left,
                   const std::optional<Array>& sorter = std::nullopt);

/// The distinct values of an array, in ascending order. Each NaN is distinct. A function leaves empty the
/// fields that its name does not promise.
struct Unique {
  Array values;
  Array indices = {};          ///< Where each value first occurs in the flattened array.
  Array inverse_indices = {};  ///< For each element, the place of its value in `values`.
  Array counts = {};
};

Array unique_values(const Array& x);
Unique unique_counts(const Array& x);
Unique unique_inverse(const Array& x);
Unique unique_all(const Array& x);

/// Whether each element of `x` equals some element of `values`.
Array isin(const Array& x, const Array& values);

/// The positions that sort along `axis` by the last key, then by the one before it, and so on.
Array lexsort(const std::vector<Array>& keys, int axis = -1);

}  // namespace ambidex
