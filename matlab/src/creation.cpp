// Making arrays where they will be used.
#include <limits>

#include "ambidex/random.hpp"
#include "call.hpp"

namespace ambidex::matlab {
namespace {

random::Generator& generator() {
  static random::Generator only(0);
  return only;
}

/// Removes the trailing `'single'`, `'gpuArray'` or `'like', x` from the inputs.
DType take_class(Call& call, DType otherwise) {
  call.take("gpuArray");
  const std::size_t count = call.count();
  if (count >= 2 && call.is_text(count - 2) && call.text(count - 2) == "like") {
    const DType dtype = call.array(count - 1).dtype();
    call.inputs.resize(count - 2);
    return dtype;
  }
  if (count == 0 || !call.is_text(count - 1)) return otherwise;
  const std::optional<DType> dtype = class_named(call.text(count - 1));
  if (!dtype) throw DTypeError("'" + call.text(count - 1) + "' is not a numeric or logical class");
  call.inputs.pop_back();
  return *dtype;
}

void require_floating(DType dtype) {
  if (!is_floating(dtype)) throw DTypeError("the class must be single or double, not " + class_name(dtype));
}

/// The first input is the highest value, or the lowest and the highest.
void draw_integers(Call& call) {
  const DType dtype = take_class(call, DType::float64);
  const std::vector<std::int64_t> bounds = call.integers(0);
  if (bounds.empty() || bounds.size() > 2) refuse("the first argument must be IMAX or [IMIN, IMAX]");
  const std::int64_t low = bounds.size() == 2 ? bounds[0] : 1;
  const std::int64_t high = bounds.back();
  if (low > high) refuse("the lowest value, " + std::to_string(low) + ", is above the highest");
  for (const std::int64_t bound : {low, high}) {
    const bool fits = is_single(dtype)
                          ? std::abs(bound) <= (1 << 24)
                          : is_floating(dtype) || (convert(full({}, bound), dtype) == bound).item<bool>();
    if (!fits) refuse(class_name(dtype) + " cannot hold every whole number up to " + std::to_string(bound));
  }
  const Array draws = generator().integers(reversed(call.size_from(1)), low, high, DType::int64, true);
  call.give({astype(draws, dtype), low >= 0});
}

}  // namespace

void add_creation(Operations& table) {
  using In = const Shape&;
  const auto add_maker = [&](const char* name, Value (*make)(In, DType), DType usual = DType::float64) {
    table[name] = {0, many, [make, usual](Call& call) {
                     const DType dtype = take_class(call, usual);
                     call.give(make(reversed(call.size_from(0)), dtype));
                   }};
  };
  add_maker("zeros", [](In shape, DType dtype) { return Value(zeros(shape, dtype), true); });
  add_maker("ones", [](In shape, DType dtype) { return Value(ones(shape, dtype), true); });
  add_maker("false", [](In shape, DType) { return Value(zeros(shape, DType::boolean)); });
  add_maker("true", [](In shape, DType) { return Value(ones(shape, DType::boolean)); });
  add_maker("Inf", [](In shape, DType dtype) {
    require_floating(dtype);
    return Value(full(shape, std::numeric_limits<double>::infinity(), dtype));
  });
  add_maker("NaN", [](In shape, DType dtype) {
    require_floating(dtype);
    return Value(full(shape, std::numeric_limits<double>::quiet_NaN(), dtype));
  });
  add_maker("eye", [](In shape, DType dtype) {
    if (shape.size() != 2) refuse("an identity has two dimensions");
    return Value(eye(shape[0], shape[1], 0, dtype), true);
  });
  add_maker("rand", [](In shape, DType dtype) {
    require_floating(dtype);
    return Value(generator().uniform(shape, dtype), true);
  });
  add_maker("randn", [](In shape, DType dtype) {
    require_floating(dtype);
    return Value(generator().normal(shape, dtype));
  });
  table["inf"] = table["Inf"];
  table["nan"] = table["NaN"];
  table["randi"] = {1, many, draw_integers};
  table["gpurng"] = {1, 1, [](Call& call) {
                       const std::int64_t seed = call.take("default") ? 0 : call.integer(0);
                       if (seed < 0) refuse("the seed must not be negative");
                       generator() = random::Generator(static_cast<std::uint64_t>(seed));
                     }};
}

}  // namespace ambidex::matlab
