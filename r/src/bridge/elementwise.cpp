// R's element-wise rules, where they differ from the library's: mostly in what NA does.
#include "ambidex/elementwise.hpp"

#include <cmath>
#include <limits>

#include "call.hpp"

namespace ambidex::r {
namespace {

Array apply_by_name(const Call& call) {
  std::vector<Operand> operands;
  for (std::size_t i = 1; i < call.arguments.size(); ++i) operands.push_back(call.operand(i));
  for (const ElementwiseFunction& function : elementwise_functions()) {
    if (function.name == call.text(0) && function.arity == std::ssize(operands))
      return function.call(operands);
  }
  throw ValueError("there is no element-wise function '" + call.text(0) + "'");
}

Array as_logical(Array flags) { return astype(std::move(flags), DType::float64); }

/// Where any operand from `first` on is NA or NaN. A plain number that is neither adds no work.
Array any_missing(const Call& call, std::size_t first) {
  std::optional<Array> missing;
  for (std::size_t i = first; i < call.arguments.size(); ++i) {
    if (call.holds<Numbers>(i) && !std::isnan(call.number(i))) continue;
    missing = missing ? *missing | isnan(call.operand(i)) : isnan(call.operand(i));
  }
  return missing.value();
}

/// `&` and `|`. Either operand settles the result when it has the value `decisive`, even beside an NA.
Array connect(const Call& call, bool decisive) {
  const auto settles = [&](std::size_t i) {
    return decisive ? abs(call.operand(i)) > 0 : call.operand(i) == 0;
  };
  return where(settles(0) | settles(1), decisive ? 1.0 : 0.0,
               where(any_missing(call, 0), not_available, decisive ? 0.0 : 1.0));
}

/// R has no negative zero here, and no power of a negative number but a whole one.
Array real_power(const Call& call) {
  const Operand base = call.operand(0);
  const Operand exponent = call.operand(1);
  if (call.holds<Numbers>(1) && call.number(1) == 2) return square(base);
  Array result = pow(base + 0.0, exponent);
  if (call.holds<Stored>(1) || std::fmod(call.number(1), 1) != 0)
    result = where((base < 0) & (exponent - floor(exponent) != 0), NAN, result);
  return where(isnan(result) & any_missing(call, 0), base + exponent, result);
}

}  // namespace

void add_elementwise(Operations& table) {
  table["map"] = [](const Call& call) { return Results{apply_by_name(call)}; };
  // Vectorised special functions do not keep NA apart from NaN.
  table["map_keeping_na"] = [](const Call& call) {
    const Array x = call.array(1);
    return Results{where(isnan(x), x, apply_by_name(call))};
  };
  table["test"] = [](const Call& call) { return Results{as_logical(apply_by_name(call))}; };
  table["compare"] = [](const Call& call) {
    return Results{where(any_missing(call, 1), not_available, as_logical(apply_by_name(call)))};
  };
  table["&"] = [](const Call& call) { return Results{connect(call, false)}; };
  table["|"] = [](const Call& call) { return Results{connect(call, true)}; };
  table["real_power"] = [](const Call& call) { return Results{real_power(call)}; };
  table["modulo"] = [](const Call& call) {
    return Results{where(call.operand(1) == 0, NAN, call.operand(0) % call.operand(1))};
  };
  table["ifelse"] = [](const Call& call) {
    const Array test = call.array(0);
    return Results{where(isnan(test), not_available, where(test != 0, call.operand(1), call.operand(2)))};
  };
  table["where"] = [](const Call& call) {
    return Results{where(call.array(0) > 0, call.operand(1), call.operand(2))};
  };
  // Adding zero turns -0, which no integer is, into 0.
  table["as_integer"] = [](const Call& call) {
    const Array x = call.array(0);
    return Results{where(abs(x) <= std::numeric_limits<int>::max(), x + 0.0, not_available)};
  };
  table["as_complex"] = [](const Call& call) { return Results{astype(call.array(0), DType::complex128)}; };
}

}  // namespace ambidex::r
