// A draw is element-wise work on the elements' own numbers. The seed and the offset are kernel arguments.
#include "ambidex/random.hpp"

#include <algorithm>
#include <limits>

#include "ambidex/compile.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/indexing.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/sorting.hpp"
#include "base/scalar/variates.hpp"
#include "base/text.hpp"
#include "engine/record/build.hpp"
#include "ops/elementwise/loop_trace.hpp"
#include "ops/operands.hpp"

namespace ambidex::random {
namespace {

constexpr auto last_offset = static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max());

Array word_constant(std::uint64_t value) {
  return engine::constant({}, DType::uint64, ElementBits::of(value));
}

/// Where parameters are checked and combined: plain numbers never visit the GPU, even under a pin.
template <class... Operands>
Device device_for(const Operands&... operands) {
  return ((operands.scalar() != nullptr) && ...) ? Device::cpu : current_device();
}

/// The elements that one call takes from a generator.
class Draw {
 public:
  Draw(std::string_view name, const Generator& generator, const Shape& shape)
      : name_(name), generator_(generator), shape_(shape) {
    if (is_recording()) {
      throw CompileError(
          "compile: each replay would draw the same random numbers. Draw outside the function, and pass the "
          "numbers in");
    }
    const auto count = static_cast<std::uint64_t>(checked_count(name, shape));
    if (count > last_offset - generator.offset()) {
      throw OverflowError(text("{}: {} elements from offset {} pass the end of the stream. Use another seed",
                               name, count, generator.offset()));
    }
  }

  /// The first or second word of each element, as wide as `dtype`. Each of the four has a stream of its own.
  Array words(DType dtype, int ordinal = 0) const {
    const bool wide = itemsize(dtype) == 8;
    const auto first = static_cast<std::int64_t>(generator_.offset());
    Array stream = word_constant(2 * ordinal + (wide ? 1 : 0));
    // Each step of a loop has four streams of its own.
    if (const std::optional<Array> step = ops::traced_step_number())
      stream = ops::cast(*step, DType::uint64) * 4 + stream;
    return ops::apply(wide ? Op::philox64 : Op::philox32,
                      engine::positions({shape_, row_major_strides(shape_), first}),
                      word_constant(generator_.seed()), std::move(stream));
  }
  Array uniform(DType dtype) const { return ops::apply(Op::uniform_variate, words(dtype)); }
  Array normal(DType dtype) const { return ops::apply(Op::normal_variate, words(dtype), words(dtype, 1)); }

  /// Moves the generator past these elements, once nothing more can go wrong.
  Array finish(std::uint64_t& offset, Array values) const {
    offset += static_cast<std::uint64_t>(element_count(shape_));
    return values;
  }

  void require_floats(DType dtype) const {
    if (!is_real_floating(dtype)) ops::refuse_type(name_, dtype, "Ask for float32 or float64");
  }

  /// Throws unless `holds` is true throughout, quoting the first of `values` for which it is not.
  void require(const Array& holds, std::string_view role, const Array& values, std::string_view rule) const {
    if (ops::defer_check(holds, {false, text("{}: {} must be {}", name_, role, rule)})) return;
    if (all(holds).item<bool>()) return;
    const Array culprit = take(broadcast_to(values, holds.shape()), argmin(holds));
    throw ValueError(text("{}: {} is {}, but must be {}", name_, role, to_string(culprit), rule));
  }

  Array parameter(std::string_view role, Operand& operand, DType dtype) const {
    if (const Array* array = operand.array(); array != nullptr && !broadcasts_to(array->shape(), shape_)) {
      throw ShapeError(text("{}: {} has shape {}, which does not broadcast to the shape asked for, {}", name_,
                            role, to_string(array->shape()), to_string(shape_)));
    }
    return ops::take_as(name_, operand, dtype);
  }

  Array whole_parameter(std::string_view role, Operand& operand) const {
    const DType dtype = ops::common_type({&operand, 1});
    if (is_floating(dtype)) ops::refuse_type(name_, dtype, text("Give {} as a 64-bit integer", role));
    return parameter(role, operand, dtype);
  }

  Array finite_parameter(std::string_view role, Operand& operand, DType dtype) const {
    const Use use(device_for(operand));
    Array values = parameter(role, operand, dtype);
    require(isfinite(values), role, values, text("finite in {}", to_string(dtype)));
    return values;
  }

  /// A parameter from 0 to `most`, which the message calls `limit`.
  Array size_parameter(std::string_view role, Operand& operand, DType dtype, double most,
                       std::string_view limit) const {
    const Use use(device_for(operand));
    Array values = parameter(role, operand, dtype);
    const Array holds = (values >= 0) & (values <= most);
    require(holds, role, values, text("from 0 to {}", limit));
    // A loop checks as it goes, and a sampler that rejects must not be given nonsense meanwhile.
    return engine::node_of(values).varies ? where(holds, values, 0) : values;
  }
  Array size_parameter(std::string_view role, Operand& operand, DType dtype) const {
    const double most =
        dtype == DType::float32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
    return size_parameter(role, operand, dtype, most, text("the largest {}", to_string(dtype)));
  }

 private:
  std::string_view name_;
  const Generator& generator_;
  const Shape& shape_;
};

/// Throws unless the integer or boolean type holds every value from `low` to `high`, or to just below it.
void require_room(const Draw& draw, const Array& low, const Array& high, DType dtype, bool endpoint) {
  const int bits = dtype == DType::boolean ? 1 : 8 * static_cast<int>(itemsize(dtype));
  const std::uint64_t most = ~std::uint64_t{0} >> (64 - bits + (is_signed_integer(dtype) ? 1 : 0));
  const std::int64_t least = is_signed_integer(dtype) ? static_cast<std::int64_t>(~most) : 0;
  const std::uint64_t bound = endpoint || dtype == DType::uint64 ? most : most + 1;
  draw.require(low >= least, "low", low, text("at least {} for {}", least, to_string(dtype)));
  draw.require(high <= bound, "high", high, text("at most {} for {}", bound, to_string(dtype)));
}

}  // namespace

Generator::Generator(std::uint64_t seed, std::uint64_t offset) : seed_(seed), offset_(offset) {
  if (offset > last_offset) throw OverflowError(text("Generator: the offset {} is not below 2^63", offset));
}

Array Generator::bits(const Shape& shape, DType dtype) {
  const Draw draw("bits", *this, shape);
  if (!in_domain(Domain::words, dtype)) ops::refuse_type("bits", dtype, "Ask for uint32 or uint64");
  return draw.finish(offset_, draw.words(dtype));
}

Array Generator::uniform(const Shape& shape, DType dtype) {
  const Draw draw("uniform", *this, shape);
  draw.require_floats(dtype);
  return draw.finish(offset_, draw.uniform(dtype));
}

Array Generator::uniform(const Shape& shape, Operand low, Operand high, DType dtype) {
  const Draw draw("uniform", *this, shape);
  draw.require_floats(dtype);
  const Array start = draw.finite_parameter("low", low, dtype);
  const Array end = draw.finite_parameter("high", high, dtype);
  Array width;
  {
    const Use use(device_for(low, high));
    width = end - start;
    draw.require((width >= 0) & isfinite(width), "high - low", width, "finite and not negative");
  }
  // Rounding can carry a draw up to the end, which the interval excludes.
  const Array values = start + width * draw.uniform(dtype);
  return draw.finish(offset_, where(values < end, values, start));
}

Array Generator::integers(const Shape& shape, Operand low, Operand high, DType dtype, bool endpoint) {
  const Draw draw("integers", *this, shape);
  if (is_floating(dtype)) ops::refuse_type("integers", dtype, "Ask for an integer type, or call uniform");
  Array start;
  Array count;
  {
    const Use use(device_for(low, high));
    start = draw.whole_parameter("low", low);
    const Array end = draw.whole_parameter("high", high);
    draw.require(endpoint ? start <= end : start < end, "high", end, endpoint ? "at least low" : "above low");
    require_room(draw, start, end, dtype, endpoint);
    start = ops::cast(std::move(start), DType::uint64);
    count = ops::cast(end, DType::uint64) - start + (endpoint ? 1 : 0);
  }
  Array steps =
      ops::apply(Op::integer_variate, draw.words(DType::uint64), draw.words(DType::uint64, 1), count);
  return draw.finish(offset_, ops::cast(start + std::move(steps), dtype));
}

Array Generator::normal(const Shape& shape, DType dtype) {
  const Draw draw("normal", *this, shape);
  draw.require_floats(dtype);
  return draw.finish(offset_, draw.normal(dtype));
}

Array Generator::normal(const Shape& shape, Operand mean, Operand stddev, DType dtype) {
  const Draw draw("normal", *this, shape);
  draw.require_floats(dtype);
  const Array centre = draw.finite_parameter("the mean", mean, dtype);
  const Array spread = draw.size_parameter("the standard deviation", stddev, dtype);
  return draw.finish(offset_, centre + spread * draw.normal(dtype));
}

Array Generator::exponential(const Shape& shape, Operand scale, DType dtype) {
  const Draw draw("exponential", *this, shape);
  draw.require_floats(dtype);
  const Array factor = draw.size_parameter("the scale", scale, dtype);
  return draw.finish(offset_, factor * ops::apply(Op::exponential_variate, draw.words(dtype)));
}

Array Generator::gamma(const Shape& shape, Operand k, Operand scale, DType dtype) {
  const Draw draw("gamma", *this, shape);
  draw.require_floats(dtype);
  const Array order = draw.size_parameter("the shape parameter", k, DType::float64);
  const Array factor = draw.size_parameter("the scale", scale, DType::float64);
  Array values = factor * ops::apply(Op::gamma_variate, draw.uniform(DType::float64), order);
  return draw.finish(offset_, ops::cast(std::move(values), dtype));
}

Array Generator::poisson(const Shape& shape, Operand mean) {
  const Draw draw("poisson", *this, shape);
  const Array rate = draw.size_parameter("the mean", mean, DType::float64, scalar::largest_count, "2^52");
  Array counts = ops::apply(Op::poisson_variate, draw.uniform(DType::float64), rate);
  return draw.finish(offset_, ops::cast(std::move(counts), DType::int64));
}

Array Generator::binomial(const Shape& shape, Operand trials, Operand probability) {
  const Draw draw("binomial", *this, shape);
  constexpr std::string_view role = "the number of trials";
  const Array number = draw.size_parameter(role, trials, DType::float64, scalar::largest_count, "2^52");
  {
    const Use use(device_for(trials));
    draw.require(number == floor(number), role, number, "a whole number");
  }
  const Array chance = draw.size_parameter("the probability", probability, DType::float64, 1, "1");
  Array counts = ops::apply(Op::binomial_variate, draw.uniform(DType::float64), number, chance);
  return draw.finish(offset_, ops::cast(std::move(counts), DType::int64));
}

Array Generator::permutation(std::int64_t count) {
  const Shape shape = {count};
  const Draw draw("permutation", *this, shape);
  return draw.finish(offset_, argsort(draw.words(DType::uint64)));
}

Array Generator::permutation(const Array& x, int axis) {
  return take(x, permutation(x.shape()[normalize_axis("permutation", axis, x.shape().size())]), axis);
}

}  // namespace ambidex::random
