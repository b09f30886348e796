// Element-wise functions of one array, and conversions.
#include <limits>

#include "ambidex/reduction.hpp"
#include "tracing.hpp"

namespace ambidex::matlab {
namespace {

using Unary = Array (*)(Operand);
constexpr double unbounded = std::numeric_limits<double>::infinity();

/// A function that is real for arguments from `low` to `high`, and complex for others.
struct Analytic {
  const char* name;
  Unary function;
  double low = -unbounded;
  double high = unbounded;
  bool nonnegative = false;
};

Value evaluate_analytic(const Analytic& f, const Value& given) {
  const Array x = floating(given.array);
  const bool surely_real = f.high == unbounded && (f.low == -unbounded || (f.low <= 0 && given.nonnegative));
  if (is_complex(x.dtype()) || surely_real || !any(on_this_path((x < f.low) | (x > f.high))).item<bool>())
    return {f.function(x), f.nonnegative};
  const Array result = f.function(astype(x, complex_type(x.dtype())));
  // Above 1, MATLAB's asin and acos take the other side of the branch cut from C's.
  const bool turns = f.function == Unary(asin) || f.function == Unary(acos);
  return turns ? where(x > 1, conj(result), result) : result;
}

void add_unary(Operations& table, const std::string& name, const std::function<Value(const Value&)>& rule) {
  table[name] = {1, 1, [rule](Call& call) { call.give(rule(call.value(0))); }, true};
}

Array numeric(const Array& x) { return x.dtype() == DType::boolean ? floating(x) : x; }

Array negated(const Array& x) {
  return is_integer(x.dtype())
             ? where(x == 0, x, is_signed_integer(x.dtype()) ? where(-x == x, ~x, -x) : x - x)
             : -floating(x);
}

}  // namespace

void add_functions(Operations& table) {
  using In = const Value&;
  for (const Analytic& f : std::initializer_list<Analytic>{{"sqrt", sqrt, 0, unbounded, true},
                                                           {"exp", exp, -unbounded, unbounded, true},
                                                           {"expm1", expm1},
                                                           {"log", log, 0},
                                                           {"log2", log2, 0},
                                                           {"log10", log10, 0},
                                                           {"log1p", log1p, -1},
                                                           {"sin", sin},
                                                           {"cos", cos},
                                                           {"tan", tan},
                                                           {"asin", asin, -1, 1},
                                                           {"acos", acos, -1, 1},
                                                           {"atan", atan},
                                                           {"sinh", sinh},
                                                           {"cosh", cosh},
                                                           {"tanh", tanh},
                                                           {"asinh", asinh},
                                                           {"acosh", acosh, 1},
                                                           {"atanh", atanh, -1, 1},
                                                           {"erf", erf}}) {
    add_unary(table, f.name, [f](In x) { return evaluate_analytic(f, x); });
  }

  using Named = std::initializer_list<std::pair<const char*, Unary>>;
  const Unary nearest = [](Operand x) { return round_away(*x.array()); };
  for (const auto& [name, function] :
       Named{{"floor", floor}, {"ceil", ceil}, {"fix", trunc}, {"round", nearest}}) {
    add_unary(table, name, [f = function](In given) -> Value {
      const Array x = numeric(given.array);
      if (is_complex(x.dtype())) return make_complex(f(real(x)), f(imag(x)));
      return {is_integer(x.dtype()) ? x : f(x), given.nonnegative};
    });
  }
  for (const auto& [name, function] : Named{{"isnan", isnan},
                                            {"isinf", isinf},
                                            {"isfinite", isfinite},
                                            {"sign", sign},
                                            {"real", real},
                                            {"imag", imag},
                                            {"conj", conj},
                                            {"uplus", positive}}) {
    add_unary(table, name, [f = function](In x) { return f(numeric(x.array)); });
  }
  add_unary(table, "not", [](In x) { return x.array == 0; });
  add_unary(table, "uminus", [](In x) { return negated(x.array); });
  add_unary(table, "abs", [](In given) {
    const Array x = numeric(given.array);
    return Value(is_integer(x.dtype()) ? where(x < 0, negated(x), x) : abs(x), true);
  });
  add_unary(table, "angle", [](In x) { return atan2(imag(floating(x.array)), real(floating(x.array))); });
  add_unary(table, "erfc", [](In x) {
    if (is_complex(x.array.dtype())) unsupported("a complex argument");
    return Value(erfc(floating(x.array)), true);
  });
  add_unary(table, "gamma", [](In given) {
    if (is_complex(given.array.dtype())) throw DTypeError("the argument must be real");
    // C gives NaN at the negative poles.
    const Array x = floating(given.array);
    return where(logical_and(x < 0, x == floor(x)), unbounded, gamma(x));
  });
  add_unary(table, "gammaln", [](In x) {
    if (is_complex(x.array.dtype()) || (!x.nonnegative && any(on_this_path(x.array < 0)).item<bool>()))
      unsupported("a negative or complex argument");
    return lgamma(floating(x.array));
  });

  for (int i = static_cast<int>(DType::int8); i <= static_cast<int>(DType::float64); ++i) {
    const auto dtype = static_cast<DType>(i);
    add_unary(table, class_name(dtype),
              [dtype](In x) { return Value(convert(x.array, dtype), x.nonnegative); });
  }
  // Octave's `if` calls this until it gets a host array.
  table["logical"] = {
      1, 1,
      [](Call& call) {
        const Array x = call.array(0);
        call.give(session().tracing ? mxCreateLogicalScalar(choose_branch(x)) : to_host(truth_of(x)));
      },
      true};
}

}  // namespace ambidex::matlab
