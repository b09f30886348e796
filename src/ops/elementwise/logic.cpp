// Comparisons, logic and bits.
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "engine/record/immediate.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

using Pair = std::array<Operand, 2>;

Array compute(std::string_view name, Op op, DType dtype, Pair& operands) {
  if (std::optional<Array> result = engine::map_plain_operands(name, op, dtype, operands))
    return std::move(*result);
  std::array<Array, 2> arrays = {ops::take_as(name, operands[0], dtype),
                                 ops::take_as(name, operands[1], dtype)};
  return ops::apply(name, op, arrays);
}

/// The answer when the two sides are known to differ.
bool answer_for(Op op, bool first_is_smaller) {
  return op == Op::not_equal || (op != Op::equal && first_is_smaller);
}

/// No type holds both int64 and uint64, so negative values are answered apart and the rest as unsigned.
Array compare_mixed_signs(std::string_view name, Op op, Pair& operands) {
  const bool signed_first = is_signed_integer(operands[0].array()->dtype());
  const Array negative = *operands[signed_first ? 0 : 1].array() < 0;
  return where(negative, answer_for(op, signed_first), compute(name, op, DType::uint64, operands));
}

/// Integers compare exactly, whatever their types, and with numbers outside their range.
Array compare(std::string_view name, Op op, Operand& a, Operand& b) {
  Pair operands = {std::move(a), std::move(b)};
  const DType dtype = ops::common_type(operands);
  if (!in_domain(op_info(op).domain, dtype))
    ops::refuse_type(name, dtype, "Complex numbers have no order; compare real() or abs()");
  const auto holds_integers = [](const Operand& x) {
    return x.array() != nullptr && is_integer(x.array()->dtype());
  };
  if (is_floating(dtype) && holds_integers(operands[0]) && holds_integers(operands[1])) {
    return compare_mixed_signs(name, op, operands);
  }
  for (const std::size_t side : {0, 1}) {
    const Scalar* number = operands[side].scalar();
    if (number == nullptr || fits(*number, dtype)) continue;
    const bool is_below = encode(name, *number, DType::float64).as<double>() < 0;
    return full(ops::take(name, operands[1 - side]).shape(), answer_for(op, is_below == (side == 0)));
  }
  return compute(name, op, dtype, operands);
}

Array on_truth(std::string_view name, Op op, Operand& a, Operand& b) {
  Pair operands = {std::move(a), std::move(b)};
  return compute(name, op, DType::boolean, operands);
}

Array on_bits(std::string_view name, Op op, Operand& a, Operand& b) {
  Pair operands = {std::move(a), std::move(b)};
  const DType dtype = ops::common_type(operands);
  if (is_floating(dtype))
    ops::refuse_type(name, dtype, "The operands must combine to an integer or boolean type");
  const bool shifts = op == Op::bitwise_left_shift || op == Op::bitwise_right_shift;
  return compute(name, op, shifts ? std::max(dtype, DType::int8) : dtype, operands);
}

}  // namespace

Array equal(Operand a, Operand b) { return compare("equal", Op::equal, a, b); }
Array not_equal(Operand a, Operand b) { return compare("not_equal", Op::not_equal, a, b); }
Array less(Operand a, Operand b) { return compare("less", Op::less, a, b); }
Array less_equal(Operand a, Operand b) { return compare("less_equal", Op::less_equal, a, b); }
Array greater(Operand a, Operand b) { return compare("greater", Op::less, b, a); }
Array greater_equal(Operand a, Operand b) { return compare("greater_equal", Op::less_equal, b, a); }

Array logical_and(Operand a, Operand b) { return on_truth("logical_and", Op::bitwise_and, a, b); }
Array logical_or(Operand a, Operand b) { return on_truth("logical_or", Op::bitwise_or, a, b); }
Array logical_xor(Operand a, Operand b) { return on_truth("logical_xor", Op::bitwise_xor, a, b); }
Array logical_not(Operand x) { return logical_xor(std::move(x), true); }

Array where(Operand condition, Operand if_true, Operand if_false) {
  Pair choices = {std::move(if_true), std::move(if_false)};
  const DType dtype = ops::common_type(choices);
  return ops::apply(Op::where, ops::take_as("where", condition, DType::boolean),
                    ops::take_as("where", choices[0], dtype), ops::take_as("where", choices[1], dtype));
}

Array bitwise_and(Operand a, Operand b) { return on_bits("bitwise_and", Op::bitwise_and, a, b); }
Array bitwise_or(Operand a, Operand b) { return on_bits("bitwise_or", Op::bitwise_or, a, b); }
Array bitwise_xor(Operand a, Operand b) { return on_bits("bitwise_xor", Op::bitwise_xor, a, b); }
Array bitwise_left_shift(Operand x, Operand count) {
  return on_bits("bitwise_left_shift", Op::bitwise_left_shift, x, count);
}
Array bitwise_right_shift(Operand x, Operand count) {
  return on_bits("bitwise_right_shift", Op::bitwise_right_shift, x, count);
}

Array bitwise_invert(Operand x) {
  const DType dtype = ops::common_type({&x, 1});
  if (dtype == DType::boolean) return logical_not(std::move(x));
  Operand every_bit =
      is_unsigned_integer(dtype) ? Scalar(~std::uint64_t{0} >> (64 - 8 * itemsize(dtype))) : Scalar(-1);
  return on_bits("bitwise_invert", Op::bitwise_xor, x, every_bit);
}

}  // namespace ambidex
