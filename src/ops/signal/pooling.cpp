// Pooling, as reductions over views of the windows.
#include <algorithm>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/update.hpp"
#include "ops/manipulation/views.hpp"
#include "ops/operands.hpp"
#include "ops/signal/windows.hpp"

namespace ambidex::signal {
namespace {

using backend::Sweep;

// Up to this many taps, a window is combined in one element-wise expression, which vectorises along the rows
// of the result. A reduction would spend its time on starting each short run.
constexpr std::int64_t most_chained_taps = 9;

struct Pooling {
  Shape input;
  Sweep rows;
  Sweep columns;

  Pooling(std::string_view name, const Shape& shape, Pair window, std::optional<Pair> stride) : input(shape) {
    const std::array<Sweep, 2> sweeps = ops::checked_sweeps(name, shape, window, stride.value_or(window), 0);
    rows = sweeps[0];
    columns = sweeps[1];
  }

  Shape result_shape() const { return joined(drop_last(input, 2), {rows.outputs, columns.outputs}); }
  std::int64_t taps() const { return rows.taps * columns.taps; }
  /// The row-major number of each tap in a window.
  Array tap_numbers() const { return reshape(arange(taps()), {rows.taps, columns.taps}); }

  /// `op` over the window of `term(values, numbers of their taps)`. `lift` gives an array of the result's
  /// shape the axes that it needs to meet the values.
  using Lift = FunctionRef<Array(const Array&)>;
  Array combine(const Array& x, Op op, FunctionRef<Array(const Array&, Operand, Lift)> term) const {
    const Array all = ops::windows(x, rows, columns);
    if (taps() > most_chained_taps) {
      Array terms = term(all, tap_numbers(), [](const Array& a) { return a(ellipsis, newaxis, newaxis); });
      const AxisMask axes = axis_mask("pooling", {-2, -1}, all.shape().size());
      return engine::reduce(op, std::move(terms), axes, result_shape());
    }
    Array total;
    for (std::int64_t tap = 0; tap < taps(); ++tap) {
      Array next =
          term(all(ellipsis, tap / columns.taps, tap % columns.taps), tap, [](const Array& a) { return a; });
      total = tap == 0 ? std::move(next) : ops::apply(op, std::move(total), std::move(next));
    }
    return total;
  }
  Array combine(const Array& x, Op op) const {
    return combine(x, op, [](const Array& values, const Operand&, Lift) { return values; });
  }

  /// Adds each tap's share to the element under it. `shares` takes the slices of some rows and columns of
  /// taps. Taps less than a stride apart never meet, so each such group is one strided write.
  Array spread(DType dtype, FunctionRef<Array(const Slice&, const Slice&)> shares) const {
    const std::int64_t down = rows.outputs == 1 ? rows.taps : rows.stride;
    const std::int64_t across = columns.outputs == 1 ? columns.taps : columns.stride;
    Array total;
    for (std::int64_t top = 0; top < rows.taps; top += down) {
      for (std::int64_t left = 0; left < columns.taps; left += across) {
        const Slice tap_rows = {top, top + down};
        const Slice tap_columns = {left, left + across};
        Array layer = engine::packed_copy(zeros(input, dtype));
        const std::vector<Index> group = {ellipsis, tap_rows, tap_columns};
        engine::fill_region(
            layer,
            ops::sliced_layout(ops::window_layout(engine::node_of(layer).layout, rows, columns), group),
            shares(tap_rows, tap_columns));
        total = top == 0 && left == 0 ? std::move(layer) : std::move(total) + std::move(layer);
      }
    }
    return total;
  }
};

}  // namespace

Array max_pool2d(const Array& x, Pair window, std::optional<Pair> stride) {
  const Pooling pooling("max_pool2d", x.shape(), window, stride);
  ops::require_order("max_pool2d", x.dtype());
  return x.size() == 0 ? zeros(pooling.result_shape(), x.dtype()) : pooling.combine(x, Op::maximum);
}

Array mean_pool2d(const Array& x, Pair window, std::optional<Pair> stride) {
  const Pooling pooling("mean_pool2d", x.shape(), window, stride);
  const DType dtype = ops::mean_type(x.dtype());
  if (x.size() == 0) return zeros(pooling.result_shape(), dtype);
  // A chain of additions could overflow, and scaling its terms could underflow. A reduction does neither.
  const Array all = ops::windows(ops::cast(x, dtype), pooling.rows, pooling.columns);
  return mean(all, {-2, -1});
}

Array max_pool2d_gradient(const Array& gradient, const Array& x, Pair window, std::optional<Pair> stride) {
  constexpr std::string_view name = "max_pool2d_gradient";
  const Pooling pooling(name, x.shape(), window, stride);
  ops::require_order(name, x.dtype());
  ops::require_gradient_shape(name, gradient, pooling.result_shape());
  const DType dtype = ops::mean_type(gradient.dtype());
  if (x.size() == 0) return zeros(x.shape(), dtype);
  const Array values = ops::settled(x);
  const Array largest = engine::stored(pooling.combine(values, Op::maximum));
  const Array winners = engine::stored(
      pooling.combine(values, Op::minimum, [&](const Array& entries, Operand numbers, Pooling::Lift lift) {
        return where((entries == lift(largest)) | isnan(entries), std::move(numbers), pooling.taps());
      }));
  const Array whole_shares = ops::settled(ops::cast(gradient, dtype))(ellipsis, newaxis, newaxis);
  return pooling.spread(dtype, [&](const Slice& rows, const Slice& columns) {
    return where(winners(ellipsis, newaxis, newaxis) == pooling.tap_numbers()(rows, columns), whole_shares,
                 0);
  });
}

Array mean_pool2d_gradient(const Array& gradient, const Shape& input_shape, Pair window,
                           std::optional<Pair> stride) {
  constexpr std::string_view name = "mean_pool2d_gradient";
  const Pooling pooling(name, input_shape, window, stride);
  ops::require_gradient_shape(name, gradient, pooling.result_shape());
  const DType dtype = ops::mean_type(gradient.dtype());
  if (gradient.size() == 0) return zeros(input_shape, dtype);
  const Array share = engine::stored(ops::cast(gradient, dtype) / pooling.taps())(ellipsis, newaxis, newaxis);
  return pooling.spread(dtype, [&](const Slice&, const Slice&) { return share; });
}

}  // namespace ambidex::signal
