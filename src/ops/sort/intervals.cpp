// Functions that first find, for each value, its interval in an ascending table.
#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/indexing.hpp"
#include "ambidex/interop.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/sorting.hpp"
#include "ambidex/statistics.hpp"
#include "base/text.hpp"
#include "engine/record/build.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

void require_ascending(std::string_view operation, std::string_view role, const Array& table) {
  ops::require_vector(operation, role, table);
  ops::require_order(operation, table.dtype());
  if (table.size() == 0) throw ValueError(text("{}: {} are empty", operation, role));
  const Array in_order = table[Slice{.stop = -1}] <= table[Slice{.start = 1}];
  if (all(in_order).item<bool>()) return;
  const auto place = argmin(in_order).item<std::int64_t>();
  throw ValueError(text("{}: {} must ascend, but {} at {} is followed by {}. Sort them first", operation,
                        role, table[place].item<double>(), place, table[place + 1].item<double>()));
}

std::pair<double, double> range_of(const Array& x) {
  if (x.size() == 0) return {0, 1};
  const Array least = min(x);
  const Array greatest = max(x);
  eval(least, greatest);
  return {least.item<double>(), greatest.item<double>()};
}

}  // namespace

Histogram histogram(const Array& x, const Array& edges, const std::optional<Array>& weights) {
  ops::require_order("histogram", x.dtype());
  require_ascending("histogram", "the edges", edges);
  if (weights && weights->shape() != x.shape()) {
    throw ShapeError(text("histogram: weights of shape {} do not match shape {}", to_string(weights->shape()),
                          to_string(x.shape())));
  }
  // The first and last slots collect what falls outside.
  const std::int64_t bins = edges.size() - 1;
  const Array slots = where(x == edges[-1], bins, searchsorted(edges, x, Side::right));
  const DType dtype = weights ? ops::total_type(weights->dtype()) : DType::int64;
  Array totals = zeros({bins + 2}, is_floating(dtype) ? result_type(dtype, DType::float64) : dtype);
  scatter_add(totals, {slots}, weights ? Operand(*weights) : Operand(1));
  return {ops::cast(totals[Slice{1, -1}], dtype), edges};
}

Histogram histogram(const Array& x, std::int64_t bins, std::optional<std::pair<double, double>> range,
                    const std::optional<Array>& weights) {
  ops::require_order("histogram", x.dtype());
  if (bins < 1) throw ValueError(text("histogram: the number of bins, {}, is not positive", bins));
  const auto [low, high] = range ? *range : range_of(x);
  if (!(low <= high && std::isfinite(high - low))) {
    throw ValueError(
        text("histogram: cannot cut {} to {} into bins. Give a finite, ascending range", low, high));
  }
  const double margin = low == high ? 0.5 : 0;
  return histogram(x,
                   linspace(low - margin, high + margin, checked_count("histogram", {bins}) + 1,
                            ops::mean_type(x.dtype())),
                   weights);
}

Array interp(const Array& x, const Array& points, const Array& values, std::optional<Scalar> left,
             std::optional<Scalar> right) {
  ops::require_order("interp", x.dtype());
  require_ascending("interp", "the points", points);
  if (values.shape() != points.shape()) {
    throw ShapeError(text("interp: values of shape {} do not match points of shape {}",
                          to_string(values.shape()), to_string(points.shape())));
  }
  const DType dtype = result_type(values.dtype(), DType::float64);
  const Array at = ops::cast(x, DType::float64);
  const Array knots = contiguous(ops::cast(points, DType::float64));
  const Array heights = contiguous(ops::cast(values, dtype));
  const auto entry = [](const Array& table, const Array& place) {
    return engine::look_up(Op::gather, place, table);
  };

  const Array passed = searchsorted(knots, at, Side::right);
  const Array before = maximum(passed - 1, 0);
  const Array after = minimum(passed, knots.size() - 1);
  const Array x0 = entry(knots, before);
  const Array x1 = entry(knots, after);
  const Array y0 = entry(heights, before);
  const Array y1 = entry(heights, after);
  const Array slope = (y1 - y0) / (x1 - x0);
  // An infinite value spoils the step from its own end, but not the step towards it.
  const Array forwards = slope * (at - x0) + y0;
  const Array line = where(isnan(forwards), slope * (at - x1) + y1, forwards);
  Array result = where((before == after) | (at == x0) | (y0 == y1), y0, line);
  if (left) result = where(at < x0, asarray(*left, dtype), std::move(result));
  if (right) result = where(at > x1, asarray(*right, dtype), std::move(result));
  return where(isnan(at), at, std::move(result));
}

}  // namespace ambidex
