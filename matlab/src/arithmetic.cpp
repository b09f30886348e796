#include "arithmetic.hpp"

#include <cmath>

#include "ambidex/reduction.hpp"
#include "tracing.hpp"

namespace ambidex::matlab {
namespace {

using Binary = Array (*)(Operand, Operand);
using Rule = std::function<Value(const Value&, const Value&)>;

void check_broadcast(const Array& a, const Array& b) {
  for (int i = 0; i < std::min(a.ndim(), b.ndim()); ++i) {
    if (extent(a, i) != extent(b, i) && extent(a, i) != 1 && extent(b, i) != 1) refuse_sizes(a, b);
  }
}

DType common_class(const Value& a, const Value& b) {
  return arithmetic_type(a.array.dtype(), b.array.dtype());
}

/// Applies `function` in floating point: in the result's precision, or in double for an integer result.
Array in_floating_point(Binary function, const Value& a, const Value& b, DType result) {
  const DType precision = is_single(result) ? DType::float32 : DType::float64;
  if (b.number) return function(convert(a.array, precision), *b.number);
  if (a.number) return function(*a.number, convert(b.array, precision));
  return function(convert(a.array, precision), convert(b.array, precision));
}

/// Double cannot hold every 64-bit integer, so the other operand must be one too.
Array exact_operand(const Value& x, DType dtype) {
  const Array converted = convert(x.array, dtype);
  if (!is_real_floating(x.array.dtype())) return converted;
  if (!all((floating(converted) == x.array) & (x.array < (dtype == DType::int64 ? 0x1p63 : 0x1p64)))
           .item<bool>())
    unsupported("arithmetic between " + class_name(dtype) + " and a number that is not in that class");
  return converted;
}

Array calculate(Binary function, const Value& a, const Value& b) {
  const DType dtype = common_class(a, b);
  const Array result = in_floating_point(function, a, b, dtype);
  if (!is_wide_integer(dtype)) return convert(result, dtype);
  if (function != add && function != subtract && function != multiply)
    unsupported("this operation on " + class_name(dtype));
  return saturate_wrapped(function(exact_operand(a, dtype), exact_operand(b, dtype)), result);
}

Value raise_to(const Value& base, const Value& exponent) {
  const DType dtype = common_class(base, exponent);
  const bool is_whole = exponent.number && *exponent.number == std::trunc(*exponent.number);
  if (is_real_floating(dtype) && !is_whole && !base.nonnegative) {
    const Array power = floating(exponent.array);
    if (any(on_this_path((base.array < 0) & (power > floor(power)))).item<bool>())
      return calculate(pow, convert(base.array, complex_type(dtype)), exponent);
  }
  const bool is_even = is_whole && std::fmod(*exponent.number, 2) == 0;
  return {calculate(pow, base, exponent), is_even || (base.nonnegative && exponent.nonnegative)};
}

/// `mod` has the sign of the divisor, and `rem` that of the dividend.
Value left_over(const Value& a, const Value& b, bool is_mod) {
  const DType dtype = common_class(a, b);
  if (is_complex(dtype)) throw DTypeError("the arguments must be real");
  const Array x = convert(a.array, dtype);
  const Array y = convert(b.array, dtype);
  Array result;
  if (is_integer(dtype)) {
    result = remainder(x, y);
    if (!is_mod) result = where(logical_and(result != 0, (x < 0) != (y < 0)), result - y, result);
  } else {
    result = is_mod ? remainder(x, y) : copysign(remainder(abs(x), abs(y)), x);
    // A quotient within rounding of a whole number counts as whole, so that mod(0.3, 0.1) is 0.
    const double epsilon = is_single(dtype) ? 0x1p-23 : 0x1p-52;
    const Array nearest = round(x / y);
    result = where(logical_and(y != round(y), abs((x / y - nearest) / nearest) < epsilon), 0, result);
  }
  return is_mod ? where(y == 0, x, result) : result;
}

/// Compares 64-bit integers with floating numbers exactly.
Array compare_wide(Binary relation, const Array& a, const Array& b) {
  const DType dtype = is_integer(a.dtype()) ? a.dtype() : b.dtype();
  const Array x = convert(a, DType::float64);
  const Array y = convert(b, DType::float64);
  const Array integer_is_less = is_integer(a.dtype()) ? relation(0, 1) : relation(1, 0);
  const Array on_tie = where(x == (dtype == DType::int64 ? 0x1p63 : 0x1p64), integer_is_less,
                             relation(astype(a, dtype), astype(b, dtype)));
  return where(x == y, on_tie, relation(x, y));
}

Value relate(Binary relation, const Value& a, const Value& b) {
  const DType first = a.array.dtype();
  const DType second = b.array.dtype();
  if ((is_complex(first) || is_complex(second)) && relation != equal && relation != not_equal)
    return relate(relation, real(floating(a.array)), real(floating(b.array)));
  if (!is_floating(first) && !is_floating(second)) return relation(a.array, b.array);
  const DType dtype = joined_type(first, second);
  if (is_wide_integer(dtype)) return compare_wide(relation, a.array, b.array);
  return in_floating_point(relation, a, b, dtype);
}

Value real_function(Binary function, const Value& a, const Value& b) {
  const DType dtype = joined_type(floating(a.array).dtype(), floating(b.array).dtype());
  return in_floating_point(function, a, b, dtype);
}

void add_rule(Operations& table, const std::string& name, const Rule& rule) {
  const auto run = [rule](Call& call) {
    const Value a = call.value(0);
    const Value b = call.value(1);
    check_broadcast(a.array, b.array);
    call.give(rule(a, b));
  };
  table[name] = {2, 2, run, true};
}

/// Whether all the arrays have one size and equal values, whatever their classes.
void all_equal(Call& call) {
  bool same = true;
  for (std::size_t i = 0; i < call.count() && same; ++i)
    same = call.handle(i) || mxIsNumeric(call.inputs[i]) || mxIsLogical(call.inputs[i]);
  for (std::size_t i = 1; i < call.count() && same; ++i) {
    const Value a = call.value(0);
    const Value b = call.value(i);
    same = a.array.shape() == b.array.shape() && all(relate(equal, a, b).array).item<bool>();
  }
  call.give(mxCreateLogicalScalar(same));
}

}  // namespace

DType arithmetic_type(DType a, DType b) {
  if (is_integer(a) && is_integer(b) && a != b)
    throw DTypeError(class_name(a) + " and " + class_name(b) + " cannot be combined. Convert one of them");
  const DType dtype = joined_type(a, b);
  return dtype == DType::boolean ? DType::float64 : dtype;
}

Value pairwise_extreme(const Value& a, const Value& b, bool largest) {
  check_broadcast(a.array, b.array);
  const bool logical = a.array.dtype() == DType::boolean && b.array.dtype() == DType::boolean;
  const DType dtype = logical ? DType::boolean : common_class(a, b);
  const Array x = convert(a.array, dtype);
  const Array y = convert(b.array, dtype);
  const Binary beats = largest ? greater : less;
  const Array second_wins = is_complex(dtype) ? beats(abs(y), abs(x)) : beats(y, x);
  const Array result = where(logical_or(isnan(a.array), logical_and(second_wins, !isnan(b.array))), y, x);
  const bool floored = largest && ((a.number && a.nonnegative) || (b.number && b.nonnegative));
  return {result, floored || (a.nonnegative && b.nonnegative)};
}

void add_arithmetic(Operations& table) {
  using In = const Value&;
  using Named = std::initializer_list<std::pair<const char*, Binary>>;
  for (const auto& [name, function] : Named{{"plus", add}, {"times", multiply}}) {
    add_rule(table, name, [f = function](In a, In b) {
      return Value(calculate(f, a, b), a.nonnegative && b.nonnegative);
    });
  }
  // Dividing by a negative zero gives -Inf, so only a known divisor keeps the sign known.
  const auto quotient = [](In a, In b) {
    return Value(calculate(divide, a, b), a.nonnegative && b.number > 0);
  };
  add_rule(table, "minus", [](In a, In b) { return calculate(subtract, a, b); });
  add_rule(table, "rdivide", quotient);
  add_rule(table, "ldivide", [quotient](In a, In b) { return quotient(b, a); });
  add_rule(table, "power", raise_to);
  add_rule(table, "mod", [](In a, In b) { return left_over(a, b, true); });
  add_rule(table, "rem", [](In a, In b) { return left_over(a, b, false); });
  add_rule(table, "atan2", [](In a, In b) { return real_function(atan2, a, b); });
  add_rule(table, "hypot", [](In a, In b) {
    return Value(real_function(hypot, abs(floating(a.array)), abs(floating(b.array))).array, true);
  });
  for (const auto& [name, relation] : Named{{"eq", equal},
                                            {"ne", not_equal},
                                            {"lt", less},
                                            {"le", less_equal},
                                            {"gt", greater},
                                            {"ge", greater_equal}}) {
    add_rule(table, name, [f = relation](In a, In b) { return relate(f, a, b); });
  }
  for (const auto& [name, function] : Named{{"and", logical_and}, {"or", logical_or}, {"xor", logical_xor}})
    add_rule(table, name, [f = function](In a, In b) { return f(a.array != 0, b.array != 0); });
  const auto join_parts = [](Call& call) {
    const Array x = floating(call.array(0));
    if (call.count() == 1) return call.give(astype(x, complex_type(x.dtype())));
    const Array y = floating(call.array(1));
    const DType dtype = joined_type(x.dtype(), y.dtype());
    if (is_complex(dtype)) throw DTypeError("both parts must be real");
    check_broadcast(x, y);
    call.give(make_complex(astype(x, dtype), astype(y, dtype)));
  };
  table["complex"] = {1, 2, join_parts, true};
  table["isequal"] = {2, many, all_equal};
}

}  // namespace ambidex::matlab
