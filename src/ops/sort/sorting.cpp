#include "ambidex/sorting.hpp"

#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/indexing.hpp"
#include "ambidex/manipulation.hpp"
#include "base/text.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/runtime/job.hpp"
#include "ops/indexing/selection.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

enum class Wanted { values, positions };

/// Sorts real values along the last axis.
Array sort_rows(const Array& x, Order order, Wanted wanted) {
  const bool values = wanted == Wanted::values;
  Array result = engine::blank_array(x.shape(), values ? x.dtype() : DType::int64);
  if (x.size() == 0) return result;
  const Array rows = engine::packed(x);
  const std::int64_t length = x.shape().back();
  const engine::Work work = {
      engine::Work::Kind::indexed, x.dtype(),
      4 * static_cast<double>(engine::node_of(rows).bytes() + engine::node_of(result).bytes()),
      static_cast<double>(x.size()) * std::log2(static_cast<double>(length) + 1) * (values ? 0.5 : 1)};
  engine::execute({values ? "sort" : "argsort", work, {rows}, {result}}, [&](const engine::Site& site) {
    return site.backend.sort({site.address(rows), x.dtype(), x.size() / length, length,
                              order == Order::descending, values ? site.address(result) : nullptr,
                              values ? nullptr : site.address<std::int64_t>(result)});
  });
  return result;
}

/// Stable sorts from the least significant key to the most, which is which parts are NaN.
Array sort_complex_rows(const Array& x, Order order, Wanted wanted) {
  const std::size_t last = x.shape().size() - 1;
  const Array nan_parts = astype(isnan(real(x)), DType::uint8) * 2 + isnan(imag(x));
  Array positions = sort_rows(imag(x), order, Wanted::positions);
  for (const Array& key : {real(x), nan_parts}) {
    const Array refinement = sort_rows(ops::pick_along(key, positions, last), order, Wanted::positions);
    positions = ops::pick_along(positions, refinement, last);
  }
  return wanted == Wanted::values ? ops::pick_along(x, positions, last) : positions;
}

Array sort_along(std::string_view operation, const Array& x, int axis, Order order, Wanted wanted) {
  const bool is_last = normalize_axis(operation, axis, x.shape().size()) + 1 == x.shape().size();
  const auto sorter = is_complex(x.dtype()) ? sort_complex_rows : sort_rows;
  return is_last ? sorter(x, order, wanted)
                 : moveaxis(sorter(moveaxis(x, axis, -1), order, wanted), -1, axis);
}

}  // namespace

Array sort(const Array& x, int axis, Order order) {
  return sort_along("sort", x, axis, order, Wanted::values);
}

Array argsort(const Array& x, int axis, Order order) {
  return sort_along("argsort", x, axis, order, Wanted::positions);
}

Array searchsorted(const Array& sorted, Operand values, Side side, const std::optional<Array>& sorter) {
  ops::require_vector("searchsorted", "the sorted array", sorted);
  if (sorter && sorter->shape() != sorted.shape()) {
    throw ShapeError(text("searchsorted: a sorter of shape {} does not match shape {}",
                          to_string(sorter->shape()), to_string(sorted.shape())));
  }
  // A plain number keeps its own precision, or rounding could carry it past an entry.
  Array keys = ops::take("searchsorted", values);
  const DType dtype = result_type(sorted.dtype(), keys.dtype());
  ops::require_order("searchsorted", dtype);
  if (sorted.size() == 0) return zeros(keys.shape(), DType::int64);
  const Array table = sorter ? take(sorted, *sorter) : sorted;
  const Op count = side == Side::left ? Op::count_below : Op::count_not_above;
  if (is_floating(dtype) && is_integer(sorted.dtype()) && is_integer(keys.dtype())) {
    // No type holds both int64 and uint64, so the keys that the table's type cannot hold are answered apart.
    const bool signed_keys = is_signed_integer(keys.dtype());
    const DType wide = signed_keys ? DType::uint64 : DType::int64;
    const Array beyond = ops::cast(keys, DType::int64) < 0;
    return where(beyond, signed_keys ? 0 : sorted.size(),
                 engine::look_up(count, ops::cast(keys, wide), ops::cast(table, wide)));
  }
  return engine::look_up(count, ops::cast(std::move(keys), dtype), ops::cast(table, dtype));
}

}  // namespace ambidex
