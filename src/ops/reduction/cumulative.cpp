// Running totals, and the differences that undo them.
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/folding.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/manipulation/views.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

class Scan : public engine::Primitive {
 public:
  Scan(std::string_view operation, Op combine, const Array& x, std::size_t axis)
      : Primitive(operation,
                  {engine::Work::Kind::indexed, x.dtype(),
                   2 * static_cast<double>(engine::node_of(x).bytes()), static_cast<double>(x.size())}),
        combine_(combine),
        axis_(axis) {}

  backend::Status run(const backend::Backend& backend, std::span<const backend::View> inputs,
                      const backend::View& result) const override {
    const std::int64_t length = result.shape[axis_];
    const std::int64_t inner = result.strides[axis_];
    return backend.scan({inputs[0].data, result.data, result.dtype, combine_,
                         element_count(result.shape) / (length * inner), length, inner});
  }

 private:
  Op combine_;
  std::size_t axis_;
};

Array scan(std::string_view operation, Op combine, const Array& x, std::size_t axis) {
  if (x.size() == 0) return x;
  return engine::apply(std::make_unique<Scan>(operation, combine, x, axis), x.dtype(), x.shape(), x);
}

/// `x`, or a vector in place of a 0-d array. Throws if it has several axes and none is chosen.
Array at_least_vector(std::string_view operation, const Array& x, std::optional<int> axis) {
  if (!axis && x.ndim() > 1) {
    throw ValueError(text("{}: shape {} has several axes. Say which one", operation, to_string(x.shape())));
  }
  return x.ndim() == 0 ? reshape(x, {1}) : x;
}

Array running_total(std::string_view operation, Op combine, const Array& x, std::optional<int> axis,
                    std::optional<DType> dtype, bool include_initial) {
  Operand operand(at_least_vector(operation, x, axis));
  const Array terms = ops::take_as(operation, operand, dtype.value_or(ops::total_type(x.dtype())));
  const std::size_t along = normalize_axis(operation, axis.value_or(0), terms.shape().size());
  // The back ends would add booleans as bytes, which wrap.
  Array totals = terms.dtype() == DType::boolean
                     ? scan(operation, combine, ops::cast(terms, DType::int64), along) != 0
                     : scan(operation, combine, terms, along);
  if (!include_initial) return totals;
  const Array initial =
      full(reduced_shape(terms.shape(), axis_bit(along), true), combine == Op::multiply, terms.dtype());
  return concat({initial, totals}, static_cast<int>(along));
}

/// The back ends' scans find extremes only of the commonest types.
Array running_extreme(std::string_view operation, Op combine, const Combiner& function, const Array& given,
                      std::optional<int> axis) {
  const Array x = at_least_vector(operation, given, axis);
  const std::size_t along = normalize_axis(operation, axis.value_or(0), x.shape().size());
  const bool has_kernel = is_real_floating(x.dtype()) || x.dtype() == DType::int64;
  return has_kernel ? scan(operation, combine, x, along) : associative_scan(function, x, axis.value_or(0));
}

}  // namespace

Array cumulative_max(const Array& x, std::optional<int> axis) {
  return running_extreme("cumulative_max", Op::maximum, maximum, x, axis);
}

Array cumulative_min(const Array& x, std::optional<int> axis) {
  return running_extreme("cumulative_min", Op::minimum, minimum, x, axis);
}

Array cumulative_sum(const Array& x, std::optional<int> axis, std::optional<DType> dtype,
                     bool include_initial) {
  return running_total("cumulative_sum", Op::add, x, axis, dtype, include_initial);
}

Array cumulative_prod(const Array& x, std::optional<int> axis, std::optional<DType> dtype,
                      bool include_initial) {
  return running_total("cumulative_prod", Op::multiply, x, axis, dtype, include_initial);
}

Array diff(const Array& x, int axis, int n, const std::optional<Array>& prepend,
           const std::optional<Array>& append) {
  if (n < 0) throw ValueError(text("diff: the order {} is negative", n));
  const std::size_t along = normalize_axis("diff", axis, x.shape().size());
  const auto as_end = [&](const Array& end) {
    return end.ndim() == 0 ? broadcast_to(end, reduced_shape(x.shape(), axis_bit(along), true)) : end;
  };
  std::vector<Array> parts = {x};
  if (prepend) parts.insert(parts.begin(), as_end(*prepend));
  if (append) parts.push_back(as_end(*append));
  Array result = parts.size() == 1 ? x : concat(parts, axis);
  for (; n > 0 && result.shape()[along] > 0; --n) {
    const Array later = ops::along_axis(result, along, Slice{.start = 1});
    const Array earlier = ops::along_axis(result, along, Slice{.stop = -1});
    result = result.dtype() == DType::boolean ? later != earlier : later - earlier;
  }
  return result;
}

}  // namespace ambidex
