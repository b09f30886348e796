#include "ops/operands.hpp"

#include <optional>

#include "base/text.hpp"
#include "engine/record/build.hpp"
#include "engine/runtime/tape.hpp"

namespace ambidex::ops {
namespace {

Scalar number_of_kind(DType dtype) {
  if (is_complex(dtype)) return std::complex<double>();
  return is_floating(dtype) ? Scalar(0.0) : is_integer(dtype) ? Scalar(0) : Scalar(false);
}

}  // namespace

DType common_type(std::span<const Operand> operands) {
  std::optional<DType> type;
  for (const Operand& operand : operands) {
    if (const Array* array = operand.array(); array != nullptr && !engine::node_of(*array).is_weak)
      type = type ? result_type(*type, array->dtype()) : array->dtype();
  }
  const auto add = [&](const Scalar& number) {
    type = type ? result_type(*type, number) : default_dtype(number);
  };
  for (const Operand& operand : operands) {
    if (const Scalar* number = operand.scalar()) {
      add(*number);
    } else if (engine::node_of(*operand.array()).is_weak) {
      add(number_of_kind(operand.array()->dtype()));
    }
  }
  return type.value_or(DType::float64);
}

Array weak_constant(const Scalar& number) {
  Operand operand(number);
  Array constant = take("compile", operand);
  engine::node_of(constant).is_weak = true;
  return constant;
}

DType floating_type(DType dtype) { return result_type(dtype, DType::float32); }

DType total_type(DType dtype) {
  if (is_floating(dtype)) return dtype;
  return is_unsigned_integer(dtype) ? DType::uint64 : DType::int64;
}

Array cast(Array x, DType dtype) {
  const DType from = x.dtype();
  if (from == dtype) return x;
  if (dtype == DType::boolean) return apply(Op::not_equal, std::move(x), engine::constant({}, from, {}));
  if (is_complex(from) && !is_complex(dtype)) return cast(apply(Op::real, std::move(x)), dtype);
  if (engine::Recorder* recorder = engine::Recorder::open()) {
    if (std::optional<Array> number = recorder->cast_number(x, dtype)) return std::move(*number);
  }
  const Shape shape = x.shape();
  return engine::map(Op::cast, dtype, shape, {&x, 1});
}

Array take_as(std::string_view operation, Operand& operand, DType dtype) {
  if (const Scalar* number = operand.scalar())
    return engine::constant({}, dtype, encode(operation, *number, dtype));
  Array array = std::move(*engine::Access::array(operand));
  if (array.dtype() == dtype) return array;
  if (is_complex(array.dtype()) && !is_complex(dtype) && dtype != DType::boolean) {
    throw DTypeError(
        text("{}: converting {} to {} would drop the imaginary parts. Take real() or abs() first", operation,
             to_string(array.dtype()), to_string(dtype)));
  }
  return cast(std::move(array), dtype);
}

Array take(std::string_view operation, Operand& operand) {
  return take_as(operation, operand, common_type({&operand, 1}));
}

Shape common_shape(std::string_view operation, std::span<const Array> operands) {
  Shape shape = operands.front().shape();
  for (const Array& operand : operands.subspan(1)) {
    if (operand.shape().empty() || operand.shape() == shape) continue;
    shape = broadcast(operation, shape, operand.shape());
    checked_count(operation, shape);
  }
  return shape;
}

Array apply(std::string_view operation, Op op, std::span<Array> operands) {
  return engine::map(op, yielded_type(op, operands.back().dtype()), common_shape(operation, operands),
                     operands);
}

void refuse_type(std::string_view operation, DType dtype, std::string_view remedy) {
  throw DTypeError(text("{}: not defined for {}. {}", operation, to_string(dtype), remedy));
}

void require_order(std::string_view operation, DType dtype) {
  if (is_complex(dtype))
    refuse_type(operation, dtype, "Complex numbers have no order; take real() or abs() first");
}

void require_vector(std::string_view operation, std::string_view role, const Array& x) {
  if (x.ndim() != 1) {
    throw ShapeError(
        text("{}: {} must have one axis, but the shape is {}", operation, role, to_string(x.shape())));
  }
}

}  // namespace ambidex::ops
