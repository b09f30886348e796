// Totals, running totals and statistics along dimensions.
#include "ambidex/reduction.hpp"
#include "ambidex/statistics.hpp"
#include "arithmetic.hpp"

namespace ambidex::matlab {
namespace {

struct Reduction {
  Array x;
  Shape axes;
  bool omit_nan = false;
};

/// Reads the array, and from input `position` on, its dimensions and options.
Reduction read_reduction(Call& call, std::size_t position) {
  const bool everything = call.take("all");
  call.take("includenan");
  Reduction result{call.array(0), {}, call.take("omitnan")};
  call.finish_options(everything ? position : position + 1);
  Array& x = result.x;
  if (everything || (!call.has(position) && is_null(x))) {
    for (int axis = 0; axis < x.ndim(); ++axis) result.axes.push_back(axis);
  } else if (!call.has(position)) {
    result.axes = {axis_of(x, default_dimension(x))};
  } else {
    const int count = x.ndim();
    x = padded(x, count + 1);
    result.axes = {0};
    for (const std::int64_t dimension : call.integers(position)) {
      if (dimension < 1) refuse("dimensions count from 1");
      if (dimension <= count) result.axes.push_back(count + 1 - dimension);
    }
  }
  return result;
}

/// Applies a sum or a product so that integers keep their class, and saturate.
Array accumulate(const Array& x, const std::function<Array(const Array&)>& total) {
  if (!is_integer(x.dtype())) return total(floating(x));
  return convert(saturate_wrapped(total(x), total(floating(x))), x.dtype());
}

void give_total(Call& call, bool is_sum) {
  const bool in_double = call.take("double");
  const bool native = call.take("native");
  call.take("default");
  const Reduction r = read_reduction(call, 1);
  Array x = in_double ? convert(r.x, DType::float64) : r.x;
  if (r.omit_nan && is_floating(x.dtype())) x = where(isnan(x), is_sum ? 0 : 1, x);
  const Array result =
      accumulate(x, [&](const Array& y) { return is_sum ? sum(y, r.axes, true) : prod(y, r.axes, true); });
  call.give({native ? convert(result, r.x.dtype()) : result, call.value(0).nonnegative});
}

void give_running_total(Call& call, bool is_sum) {
  const bool backwards = call.take("reverse");
  call.finish_options(2);
  const Array x = call.array(0);
  const int axis = axis_of(x, call.dimension(1, x));
  if (axis < 0) return call.give(x.dtype() == DType::boolean ? floating(x) : x);
  const Array result = accumulate(backwards ? flip(x, axis) : x, [&](const Array& y) {
    return is_sum ? cumulative_sum(y, axis) : cumulative_prod(y, axis);
  });
  call.give(backwards ? flip(result, axis) : result);
}

using Spread = Array (*)(const Array&, const Axes&, bool, double);

void give_spread(Call& call, Spread of_all, Spread of_numbers) {
  const Reduction r = read_reduction(call, 2);
  if (call.has(1) && call.array(1).size() != 1) unsupported("a vector of weights");
  const std::int64_t weight = call.has(1) ? call.integer(1) : 0;
  if (weight != 0 && weight != 1) refuse("the weight must be 0, to divide by n - 1, or 1, to divide by n");
  const Array x = floating(r.x);
  // One value has variance 0 under either weight.
  if (r.omit_nan) {
    return call.give({where(count_nonzero(!isnan(x), r.axes, true) == 1, of_numbers(x, r.axes, true, 0),
                            of_numbers(x, r.axes, true, weight == 0 ? 1 : 0)),
                      true});
  }
  std::int64_t count = 1;
  for (const std::int64_t axis : r.axes) count *= x.shape()[axis];
  call.give({of_all(x, r.axes, true, weight == 0 && count > 1 ? 1 : 0), true});
}

void give_differences(Call& call) {
  Array x = call.array(0);
  const std::int64_t order = call.has(1) ? call.integer(1) : 1;
  if (order < 0) refuse("the order must not be negative");
  if (x.dtype() == DType::boolean) x = floating(x);
  for (std::int64_t i = 0; i < order && (i == 0 || x.size() > 0); ++i) {
    if (!call.has(2) && x.size() == 1) return call.give(zeros({0, 0}, x.dtype()));
    const int dimension = call.dimension(2, x);
    if (dimension == x.ndim()) refuse("the array has only " + std::to_string(x.ndim()) + " dimensions");
    const int axis = axis_of(x, dimension);
    x = is_integer(x.dtype()) && !is_wide_integer(x.dtype()) ? convert(diff(floating(x), axis), x.dtype())
        : is_integer(x.dtype()) ? saturate_wrapped(diff(x, axis), diff(floating(x), axis))
                                : diff(x, axis);
  }
  call.give(x);
}

void give_dot(Call& call) {
  Array a = call.array(0);
  Array b = call.array(1);
  if (!call.has(2) && is_vector(a) && is_vector(b) && a.size() == b.size()) b = reshape(b, a.shape());
  if (a.shape() != b.shape()) refuse_sizes(a, b);
  const DType dtype = arithmetic_type(a.dtype(), b.dtype());
  if (is_integer(dtype)) unsupported("the class " + class_name(dtype));
  const int dimension = call.dimension(2, a);
  const Array terms = padded(conj(convert(a, dtype)) * convert(b, dtype), dimension + 1);
  call.give(sum(terms, axis_of(terms, dimension), true));
}

}  // namespace

void add_reductions(Operations& table) {
  table["sum"] = {1, 5, [](Call& call) { give_total(call, true); }};
  table["prod"] = {1, 5, [](Call& call) { give_total(call, false); }};
  table["cumsum"] = {1, 3, [](Call& call) { give_running_total(call, true); }};
  table["cumprod"] = {1, 3, [](Call& call) { give_running_total(call, false); }};
  table["var"] = {1, 4, [](Call& call) { give_spread(call, var, nanvar); }};
  table["std"] = {1, 4, [](Call& call) { give_spread(call, stddev, nanstddev); }};
  table["diff"] = {1, 3, give_differences};
  table["dot"] = {2, 3, give_dot};
  table["nnz"] = {1, 1, [](Call& call) { call.give(floating(count_nonzero(call.array(0)))); }};

  using In = const Reduction&;
  const auto add_plain = [&](const char* name, Array (*reduce)(In)) {
    table[name] = {1, 3, [reduce](Call& call) { call.give(reduce(read_reduction(call, 1))); }};
  };
  add_plain("all", [](In r) { return all(r.x != 0, r.axes, true); });
  add_plain("any", [](In r) { return any(logical_and(r.x != 0, !isnan(r.x)), r.axes, true); });
  add_plain("mean", [](In r) { return r.omit_nan ? nanmean(r.x, r.axes, true) : mean(r.x, r.axes, true); });
  add_plain("median", [](In r) {
    if (is_complex(r.x.dtype()) || is_wide_integer(r.x.dtype()))
      unsupported("a complex or 64-bit integer array");
    return convert(r.omit_nan ? nanmedian(r.x, r.axes, true) : median(r.x, r.axes, true), r.x.dtype());
  });
}

}  // namespace ambidex::matlab
