#include "ambidex/reduction.hpp"

#include "ambidex/elementwise.hpp"
#include "base/text.hpp"
#include "engine/record/build.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

Array combine(std::string_view name, Op op, Array x, const Axes& axes, bool keepdims) {
  const AxisMask mask = axis_mask(name, axes, x.shape().size());
  const Shape shape = reduced_shape(x.shape(), mask, keepdims);
  if (x.size() == 0) return engine::constant(shape, x.dtype(), identity_of(op, x.dtype()));
  return engine::reduce(op, std::move(x), mask, shape);
}

Array accumulate(std::string_view name, Op op, Array x, const Axes& axes, bool keepdims,
                 std::optional<DType> dtype) {
  const DType type = dtype.value_or(ops::total_type(x.dtype()));
  if (type == DType::boolean) op = op == Op::add ? Op::maximum : Op::minimum;
  Operand operand(std::move(x));
  return combine(name, op, ops::take_as(name, operand, type), axes, keepdims);
}

Array extreme(std::string_view name, Op op, Array x, const Axes& axes, bool keepdims) {
  ops::require_order(name, x.dtype());
  if (x.size() == 0 && reduced_count(x.shape(), axis_mask(name, axes, x.shape().size())) == 0) {
    throw ShapeError(text("{}: an empty axis of shape {} has no extreme value", name, to_string(x.shape())));
  }
  return combine(name, op, std::move(x), axes, keepdims);
}

}  // namespace

Array sum(Array x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  return accumulate("sum", Op::add, std::move(x), axes, keepdims, dtype);
}

Array prod(Array x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  return accumulate("prod", Op::multiply, std::move(x), axes, keepdims, dtype);
}

Array mean(Array x, const Axes& axes, bool keepdims) {
  const DType dtype = ops::mean_type(x.dtype());
  if (x.size() == 0) return accumulate("mean", Op::add, std::move(x), axes, keepdims, dtype) / 0;
  return combine("mean", Op::mean, ops::cast(std::move(x), dtype), axes, keepdims);
}

Array min(Array x, const Axes& axes, bool keepdims) {
  return extreme("min", Op::minimum, std::move(x), axes, keepdims);
}

Array max(Array x, const Axes& axes, bool keepdims) {
  return extreme("max", Op::maximum, std::move(x), axes, keepdims);
}

Array all(Array x, const Axes& axes, bool keepdims) {
  return accumulate("all", Op::multiply, std::move(x), axes, keepdims, DType::boolean);
}

Array any(Array x, const Axes& axes, bool keepdims) {
  return accumulate("any", Op::add, std::move(x), axes, keepdims, DType::boolean);
}

Array count_nonzero(Array x, const Axes& axes, bool keepdims) {
  return accumulate("count_nonzero", Op::add, ops::cast(std::move(x), DType::boolean), axes, keepdims,
                    DType::int64);
}

}  // namespace ambidex
