// A transform goes axis by axis. Our threads share out groups of lines, and every line meets the same plan,
// so the number of threads changes no bit. Columns are gathered into the cache first, which FFTW's estimated
// plans fail to do.
#include "cpu/fourier.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <vector>

#include "base/dtypes.hpp"
#include "cpu/fftw.hpp"
#include "cpu/memory.hpp"
#include "cpu/threads.hpp"

namespace ambidex::cpu {
namespace {

using backend::Transform;

// Short rows are transformed about this many points at a time, which makes the cost of a call negligible.
constexpr std::int64_t points_per_group = 2048;
// About 50 µs of work.
constexpr std::int64_t points_per_task = 1 << 15;
// Columns are gathered in strips of two cache lines.
constexpr std::int64_t strip_bytes = 128;
// The hardware does not fetch ahead across pages.
constexpr std::int64_t rows_fetched_ahead = 12;
// On one core of a Sapphire Rapids Xeon, folding ties with FFTW's estimated plan here, and is three times as
// quick at 2^22 points.
constexpr std::int64_t shortest_folded_row = 1 << 18;
// Twiddle factors are looked up for every so many points, and multiplied out between.
constexpr std::int64_t twiddle_run = 32;

/// Shares out `count` groups of `points` points, as (begin, end).
void share_groups(std::int64_t count, std::int64_t points,
                  FunctionRef<void(std::int64_t, std::int64_t)> body) {
  const std::int64_t grain = std::max(divide_up(points_per_task, points), count / (16 * thread_count()));
  parallel_ranges(count, grain, [&](std::int64_t begin, std::int64_t end) {
    if (begin > 0) poll_interrupt_on_caller();
    body(begin, end);
  });
}

/// The terms of frequency 0 and of the highest frequency are real in the spectrum of a real signal.
template <class T>
void drop_impossible_parts(scalar::Complex<T>* rows, std::int64_t count, std::int64_t length) {
  for (std::int64_t row = 0; row < count; ++row, rows += length / 2 + 1) {
    rows[0].im = 0;
    if (length % 2 == 0) rows[length / 2].im = 0;
  }
}

/// Transforms the last axis, from the input to the output.
template <class T>
void transform_rows(const Transform& call) {
  const std::int64_t length = call.lengths.back();
  const std::int64_t terms = call.spectrum().back();
  const std::int64_t rows = call.count * element_count(call.lengths) / length;
  const bool from_real = call.kind == Transform::Kind::from_real;
  const bool to_real = call.kind == Transform::Kind::to_real;
  const std::int64_t input_bytes = (from_real ? length : 2 * terms) * std::int64_t{sizeof(T)};
  const std::int64_t output_bytes = (to_real ? length : 2 * terms) * std::int64_t{sizeof(T)};
  // Four rows of any length keep the alignment.
  const std::int64_t group =
      std::min(rows, length > points_per_group ? 1 : round_up(points_per_group / length, 4));
  const LineTransform plan(
      {call.kind, call.precision, length, group, from_real ? length : terms, to_real ? length : terms});
  share_groups(divide_up(rows, group), group * length, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t first = begin * group; first < end * group; first += group) {
      const std::int64_t count = std::min(group, rows - first);
      char* input = static_cast<char*>(call.input) + first * input_bytes;
      char* output = static_cast<char*>(call.output) + first * output_bytes;
      if (to_real) drop_impossible_parts(reinterpret_cast<scalar::Complex<T>*>(input), count, length);
      if (count == group && LineTransform::is_aligned(input) && LineTransform::is_aligned(output)) {
        plan.run(input, output);
        continue;
      }
      const Scratch from(group * input_bytes, 1);
      const Scratch to(group * output_bytes, 1);
      std::memcpy(from.data(), input, count * input_bytes);
      std::memset(from.data() + count * input_bytes, 0, (group - count) * input_bytes);
      plan.run(from.data(), to.data());
      std::memcpy(output, to.data(), count * output_bytes);
    }
  });
}

/// Dense (outer, length, inner) complex values.
struct Columns {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

/// `count` neighbouring columns from `first` on, in block `block`, after their transform. They lie `pitch`
/// apart.
template <class T>
struct Strip {
  std::int64_t block;
  std::int64_t first;
  std::int64_t count;
  std::int64_t pitch;
  const scalar::Complex<T>* lines;
};

bool is_forward(const Transform& call) {
  return call.kind == Transform::Kind::forward || call.kind == Transform::Kind::from_real;
}

/// Transforms the middle axis, and gives each strip of the result to `deliver`.
template <class T>
void transform_strips(const Transform& call, const scalar::Complex<T>* values, const Columns& shape,
                      FunctionRef<void(const Strip<T>&)> deliver) {
  using Value = scalar::Complex<T>;
  const std::int64_t length = shape.length;
  const std::int64_t inner = shape.inner;
  const std::int64_t width = std::min<std::int64_t>(inner, strip_bytes / sizeof(Value));
  const std::int64_t strips = divide_up(inner, width);
  // An odd number of cache lines, so that the lines of a strip do not compete for the same sets.
  const std::int64_t pitch = (divide_up(length * sizeof(Value), 64) | 1) * 64 / sizeof(Value);
  const LineTransform plan({is_forward(call) ? Transform::Kind::forward : Transform::Kind::backward,
                            call.precision, length, width, pitch, pitch});
  share_groups(shape.outer * strips, width * length, [&](std::int64_t begin, std::int64_t end) {
    const Scratch room(2 * width * pitch, sizeof(Value));
    auto* from = room.data<Value>();
    Value* to = from + width * pitch;
    std::fill_n(from, width * pitch, Value{});
    for (std::int64_t index = begin; index < end; ++index) {
      const std::int64_t first = index % strips * width;
      const std::int64_t count = std::min(width, inner - first);
      const Value* strip = values + index / strips * length * inner + first;
      for (std::int64_t row = 0; row < length; ++row) {
        const Value* ahead = strip + std::min(row + rows_fetched_ahead, length - 1) * inner;
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + count - 1);
        for (std::int64_t i = 0; i < count; ++i) from[i * pitch + row] = strip[row * inner + i];
      }
      plan.run(from, to);
      deliver({index / strips, first, count, pitch, to});
    }
  });
}

template <class T>
void transform_columns(const Transform& call, scalar::Complex<T>* values, const Columns& shape) {
  transform_strips<T>(call, values, shape, [&](const Strip<T>& strip) {
    scalar::Complex<T>* to = values + strip.block * shape.length * shape.inner + strip.first;
    for (std::int64_t row = 0; row < shape.length; ++row, to += shape.inner) {
      for (std::int64_t i = 0; i < strip.count; ++i) to[i] = strip.lines[i * strip.pitch + row];
    }
  });
}

template <class T>
scalar::Complex<T> plain_product(scalar::Complex<T> a, scalar::Complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// The powers of a root of unity, each as the product of a coarse and a fine entry of two short tables.
class RootPowers {
 public:
  RootPowers(std::int64_t order, bool forward)
      : fine_bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(order))) / 2) {
    const auto power = [&](std::int64_t exponent) {
      const auto nearest = static_cast<double>(2 * exponent > order ? exponent - order : exponent);
      const double angle = (forward ? -2 : 2) * std::numbers::pi * (nearest / static_cast<double>(order));
      return scalar::Complex<double>{std::cos(angle), std::sin(angle)};
    };
    const std::int64_t step = std::int64_t{1} << fine_bits_;
    for (std::int64_t exponent = 0; exponent < step; ++exponent) fine_.push_back(power(exponent));
    for (std::int64_t exponent = 0; exponent < order; exponent += step) coarse_.push_back(power(exponent));
  }

  /// For an exponent below the order.
  template <class T>
  scalar::Complex<T> at(std::int64_t exponent) const {
    const auto power = plain_product(coarse_[exponent >> fine_bits_], fine_[exponent & (fine_.size() - 1)]);
    return {static_cast<T>(power.re), static_cast<T>(power.im)};
  }

 private:
  int fine_bits_;
  std::vector<scalar::Complex<double>> fine_;
  std::vector<scalar::Complex<double>> coarse_;
};

/// The factor of `length` nearest below its square root, if the row is worth folding by it, or else 0.
std::int64_t folding_factor(std::int64_t length) {
  if (length < shortest_folded_row) return 0;
  for (auto factor = static_cast<std::int64_t>(std::sqrt(length)); factor >= twiddle_run; --factor) {
    if (length % factor == 0) return factor;
  }
  return 0;
}

/// Long complex rows by the four-step method, which keeps to the cache and uses every thread. A row is folded
/// into a matrix. Each column is transformed, multiplied by twiddle factors and written as a row of the
/// output, whose columns are then transformed.
template <class T>
void transform_folded_rows(const Transform& call, std::int64_t height) {
  using Value = scalar::Complex<T>;
  const std::int64_t length = call.lengths.back();
  const std::int64_t width = length / height;
  const std::int64_t rows = call.count * element_count(call.lengths) / length;
  const RootPowers roots(length, is_forward(call));
  auto* output = static_cast<Value*>(call.output);
  transform_strips<T>(call, static_cast<const Value*>(call.input), {rows, height, width},
                      [&](const Strip<T>& strip) {
                        for (std::int64_t i = 0; i < strip.count; ++i) {
                          const std::int64_t column = strip.first + i;
                          const Value* from = strip.lines + i * strip.pitch;
                          Value* to = output + strip.block * length + column * height;
                          Value steps[twiddle_run];
                          for (std::int64_t k = 0; k < twiddle_run; ++k) steps[k] = roots.at<T>(column * k);
                          for (std::int64_t start = 0; start < height; start += twiddle_run) {
                            const Value base = roots.at<T>(column * start);
                            for (std::int64_t k = 0; k < std::min(twiddle_run, height - start); ++k) {
                              to[start + k] = plain_product(from[start + k], plain_product(base, steps[k]));
                            }
                          }
                        }
                      });
  transform_columns(call, output, {rows, width, height});
}

template <class T>
void transform_all_axes(const Transform& call) {
  const bool to_real = call.kind == Transform::Kind::to_real;
  if (const std::int64_t factor = call.is_real() ? 0 : folding_factor(call.lengths.back()); factor > 0) {
    transform_folded_rows<T>(call, factor);
  } else if (!to_real) {
    transform_rows<T>(call);
  }
  const Shape extents = call.spectrum();
  auto* spectrum = static_cast<scalar::Complex<T>*>(to_real ? call.input : call.output);
  std::int64_t outer = call.count;
  std::int64_t inner = element_count(extents);
  for (std::size_t axis = 0; axis + 1 < extents.size(); outer *= extents[axis++]) {
    inner /= extents[axis];
    transform_columns(call, spectrum, {outer, extents[axis], inner});
  }
  if (to_real) transform_rows<T>(call);
}

}  // namespace

void fourier_transform(const Transform& call) {
  if (call.precision == DType::float32) {
    transform_all_axes<float>(call);
  } else {
    transform_all_axes<double>(call);
  }
}

}  // namespace ambidex::cpu
