// A transform goes axis by axis. Our threads share out groups of lines, and every line meets the same plan,
// so the number of threads changes no bit.
#include "cpu/signal/fourier.hpp"

#include <algorithm>
#include <cstring>

#include "base/dtypes.hpp"
#include "cpu/runtime/memory.hpp"
#include "cpu/signal/fftw.hpp"
#include "cpu/signal/fourier_columns.hpp"
#include "cpu/signal/fourier_folding.hpp"

namespace ambidex::cpu {
namespace {

using backend::Transform;

// Short rows are transformed about this many points at a time, which makes the cost of a call negligible.
constexpr std::int64_t points_per_group = 2048;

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
  if (transform_folded_rows(call)) return;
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
  LineTransform plan(
      {call.kind, call.precision, length, group, from_real ? length : terms, to_real ? length : terms});
  share_line_groups(divide_up(rows, group), group * length, &plan, [&](std::int64_t begin, std::int64_t end) {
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

template <class T>
void transform_all_axes(const Transform& call) {
  const bool to_real = call.kind == Transform::Kind::to_real;
  if (!to_real) transform_rows<T>(call);
  const Shape extents = call.spectrum();
  auto* spectrum = static_cast<scalar::Complex<T>*>(to_real ? call.input : call.output);
  std::int64_t outer = call.count;
  std::int64_t inner = element_count(extents);
  for (std::size_t axis = 0; axis + 1 < extents.size(); outer *= extents[axis++]) {
    inner /= extents[axis];
    transform_columns(is_forward(call), spectrum, {outer, extents[axis], inner});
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
