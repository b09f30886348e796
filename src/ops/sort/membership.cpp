// Functions that compose sorts and searches.
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/indexing.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/sorting.hpp"
#include "base/text.hpp"
#include "engine/record/build.hpp"
#include "engine/record/immediate.hpp"
#include "ops/operands.hpp"

namespace ambidex {

namespace {

/// Integers within a range that is short beside their number are looked up in a table of flags.
std::optional<Array> isin_narrow_range(const Array& x, const Array& values, DType dtype) {
  if (!is_integer(dtype) || dtype == DType::uint64 || x.size() <= engine::immediate_size) return std::nullopt;
  const auto low = min(values).item<std::int64_t>();
  const auto high = max(values).item<std::int64_t>();
  if (static_cast<double>(high) - static_cast<double>(low) > static_cast<double>(x.size()))
    return std::nullopt;
  Array flags = zeros({high - low + 1}, DType::boolean);
  flags.set({ops::cast(values, DType::int64) - low}, true);
  const Array wide = ops::cast(x, DType::int64);
  const Array nearest = clip(wide, low, high);
  return engine::look_up(Op::gather, nearest - low, flags) & (nearest == wide);
}

}  // namespace

Array isin(const Array& x, const Array& values) {
  if (values.size() == 0) return zeros_like(x, DType::boolean);
  const DType dtype = result_type(x.dtype(), values.dtype());
  if (is_complex(dtype)) {
    // Complex numbers cannot be searched, but their ranks can.
    const Array ranks = unique_inverse(concat({x, values}, std::nullopt)).inverse_indices;
    return reshape(isin(ranks[Slice{.stop = x.size()}], ranks[Slice{.start = x.size()}]), x.shape());
  }
  if (is_integer(x.dtype()) && is_integer(values.dtype()) && is_floating(dtype)) {
    // No type holds both, but only numbers that are not negative can match.
    return (x >= 0) & isin(ops::cast(x, DType::uint64), ops::cast(values[values >= 0], DType::uint64));
  }
  if (const std::optional<Array> found = isin_narrow_range(x, values, dtype)) return *found;
  const Array table = sort(ops::cast(reshape(values, {-1}), dtype));
  return engine::look_up(Op::gather, minimum(searchsorted(table, x), table.size() - 1), table) == x;
}

Array lexsort(const std::vector<Array>& keys, int axis) {
  if (keys.empty()) throw ValueError("lexsort: there are no keys");
  Array order = argsort(keys.front(), axis);
  for (const Array& key : std::span(keys).subspan(1)) {
    if (key.shape() != order.shape()) {
      throw ShapeError(
          text("lexsort: keys of shapes {} and {} differ", to_string(order.shape()), to_string(key.shape())));
    }
    order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis);
  }
  return order;
}

}  // namespace ambidex
