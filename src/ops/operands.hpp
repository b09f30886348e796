// Promotion and conversion of arguments, and the step from checked arguments to a node.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "ambidex/array.hpp"
#include "base/op_table.hpp"

namespace ambidex::ops {

/// The type in which the operands combine. Plain numbers adopt the precision of the arrays.
DType common_type(std::span<const Operand> operands);

/// A 0-d array that is promoted as the plain number would be.
Array weak_constant(const Scalar& number);

/// The narrowest floating type that holds every value of `dtype`, or else float64.
DType floating_type(DType dtype);

/// The type in which values of `dtype` are summed, unless another is asked for.
DType total_type(DType dtype);

/// The type of a mean or a quantile of values of `dtype`.
inline DType mean_type(DType dtype) { return is_floating(dtype) ? dtype : DType::float64; }

/// `astype`, which also drops an imaginary part without complaint.
Array cast(Array x, DType dtype);

/// Consumes `operand`, and gives its values in `dtype`. Throws when a number does not fit or an imaginary
/// part would be lost.
Array take_as(std::string_view operation, Operand& operand, DType dtype);

/// Consumes `operand`, and gives it as an array of its own type.
Array take(std::string_view operation, Operand& operand);

/// The shape that the operands broadcast to.
Shape common_shape(std::string_view operation, std::span<const Array> operands);

/// `op` of operands that already have the types that its kernel takes. It consumes them.
Array apply(std::string_view operation, Op op, std::span<Array> operands);

template <class... Arrays>
Array apply(Op op, Array first, Arrays... others) {
  std::array<Array, 1 + sizeof...(others)> operands = {std::move(first), std::move(others)...};
  return apply(op_info(op).name, op, operands);
}

[[noreturn]] void refuse_type(std::string_view operation, DType dtype, std::string_view remedy);

/// Throws DTypeError for a complex type.
void require_order(std::string_view operation, DType dtype);

/// Throws ShapeError unless `x`, which the message calls `role`, has one axis.
void require_vector(std::string_view operation, std::string_view role, const Array& x);

}  // namespace ambidex::ops
