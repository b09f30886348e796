// Element-wise functions that are a few others, fused.
#include <cmath>
#include <numbers>

#include "ambidex/elementwise.hpp"
#include "base/dtypes.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

enum class Promotion { common, floating, real_floating };

template <class... Operands>
auto promoted(std::string_view operation, Promotion promotion, Operands&... given) {
  std::array<Operand, sizeof...(given)> operands = {std::move(given)...};
  DType dtype = ops::common_type(operands);
  if (promotion != Promotion::common) dtype = ops::floating_type(dtype);
  if (promotion == Promotion::real_floating) ops::require_order(operation, dtype);
  std::array<Array, sizeof...(given)> arrays;
  for (std::size_t i = 0; i < arrays.size(); ++i) arrays[i] = ops::take_as(operation, operands[i], dtype);
  return arrays;
}

}  // namespace

Array fmin(Operand a, Operand b) {
  const auto [x, y] = promoted("fmin", Promotion::common, a, b);
  return is_floating(x.dtype()) ? where((x <= y) | isnan(y), x, y) : minimum(x, y);
}

Array fmax(Operand a, Operand b) {
  const auto [x, y] = promoted("fmax", Promotion::common, a, b);
  return is_floating(x.dtype()) ? where((x >= y) | isnan(y), x, y) : maximum(x, y);
}

Array heaviside(Operand x, Operand at_zero) {
  const auto [value, middle] = promoted("heaviside", Promotion::real_floating, x, at_zero);
  return where(value == 0, middle, maximum(sign(value), 0));
}

Array lcm(Operand a, Operand b) {
  const auto [x, y] = promoted("lcm", Promotion::common, a, b);
  if (!is_integer(x.dtype())) ops::refuse_type("lcm", x.dtype(), "Convert to an integer type with astype");
  return abs(floor_divide(x, gcd(x, y))) * abs(y);
}

Array bitwise_count(Operand x) {
  const Array value = ops::take("bitwise_count", x);
  if (is_floating(value.dtype()))
    ops::refuse_type("bitwise_count", value.dtype(), "Convert to an integer type with astype");
  return ops::cast(ops::apply(Op::bitwise_count, ops::cast(abs(value), without_sign(value.dtype()))),
                   DType::uint8);
}

Array logaddexp2(Operand a, Operand b) {
  const auto [x, y] = promoted("logaddexp2", Promotion::real_floating, a, b);
  // Equal infinities have no difference.
  return maximum(x, y) + where(x == y, 1, log1p(exp2(-abs(x - y))) * std::numbers::log2e);
}

Array sinc(Operand x) {
  const Array value = ops::take("sinc", x);
  const Array phase = std::numbers::pi * ops::cast(value, ops::mean_type(value.dtype()));
  return where(phase == 0, 1, sin(phase) / phase);
}

Array angle(Operand x) {
  const auto [value] = promoted("angle", Promotion::floating, x);
  return atan2(imag(value), real(value));
}

Frexp frexp(Operand x) {
  const auto [value] = promoted("frexp", Promotion::real_floating, x);
  const Array exponent = where(isfinite(value) & (value != 0), ops::apply(Op::logb, value) + 1, 0);
  return {ops::apply(Op::scalb, value, -exponent), ops::cast(exponent, DType::int32)};
}

Array isclose(Operand a, Operand b, Operand rtol, Operand atol, bool equal_nan) {
  if (b.array() != nullptr && !is_floating(b.array()->dtype())) b = ops::cast(*b.array(), DType::float64);
  const auto [x, y] = promoted("isclose", Promotion::floating, a, b);
  const Array close = ((abs(x - y) <= std::move(atol) + std::move(rtol) * abs(y)) & isfinite(y)) | (x == y);
  return equal_nan ? close | (isnan(x) & isnan(y)) : close;
}

}  // namespace ambidex
