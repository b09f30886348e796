// Transforms down columns. They are gathered into the cache first, which FFTW's estimated plans fail to do.
#pragma once

#include <algorithm>

#include "base/dtypes.hpp"
#include "cpu/runtime/memory.hpp"
#include "cpu/runtime/threads.hpp"
#include "cpu/signal/fftw.hpp"

namespace ambidex::cpu {

// About 50 µs of work.
inline constexpr std::int64_t transform_task_points = 1 << 15;
// Columns are gathered in strips of two cache lines.
inline constexpr std::int64_t column_strip_bytes = 128;
// The hardware does not fetch ahead across pages.
inline constexpr std::int64_t strip_rows_ahead = 12;

inline bool is_forward(const backend::Transform& call) {
  return call.kind == backend::Transform::Kind::forward || call.kind == backend::Transform::Kind::from_real;
}

/// Shares out `count` groups of `points` points, as (begin, end). If `body` runs a plan, that is `plan`.
inline void share_line_groups(std::int64_t count, std::int64_t points, LineTransform* plan,
                              FunctionRef<void(std::int64_t, std::int64_t)> body) {
  const std::int64_t grain =
      std::max(divide_up(transform_task_points, points), count / (16 * thread_count()));
  const std::int64_t tasks = divide_up(count, grain);
  const auto run_task = [&](std::int64_t task) {
    if (task > 0) poll_interrupt_in_task();
    body(task * grain, std::min(count, (task + 1) * grain));
  };
  const auto threads = static_cast<int>(std::min<std::int64_t>(tasks, thread_count()));
  if (threads > 1 && (plan == nullptr || plan->admit_threads(threads))) return parallel_for(tasks, run_task);
  for (std::int64_t task = 0; task < tasks; ++task) run_task(task);
}

/// Dense (outer, length, inner) complex values.
struct ColumnBlocks {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

/// `count` neighbouring columns from `first` on, in block `block`, after their transform. They lie `pitch`
/// apart.
template <class T>
struct ColumnStrip {
  std::int64_t block;
  std::int64_t first;
  std::int64_t count;
  std::int64_t pitch;
  const scalar::Complex<T>* lines;
};

/// Transforms the middle axis, and gives each strip of the result to `deliver`.
template <class T>
void transform_strips(bool forward, const scalar::Complex<T>* values, const ColumnBlocks& shape,
                      FunctionRef<void(const ColumnStrip<T>&)> deliver) {
  using Kind = backend::Transform::Kind;
  using Value = scalar::Complex<T>;
  const std::int64_t length = shape.length;
  const std::int64_t inner = shape.inner;
  const std::int64_t width = std::min<std::int64_t>(inner, column_strip_bytes / sizeof(Value));
  const std::int64_t strips = divide_up(inner, width);
  // An odd number of cache lines, so that the lines of a strip do not compete for the same sets.
  const std::int64_t pitch = (divide_up(length * sizeof(Value), 64) | 1) * 64 / sizeof(Value);
  LineTransform plan({forward ? Kind::forward : Kind::backward, dtype_of<T>, length, width, pitch, pitch});
  share_line_groups(shape.outer * strips, width * length, &plan, [&](std::int64_t begin, std::int64_t end) {
    const Scratch room(2 * width * pitch, sizeof(Value));
    auto* from = room.data<Value>();
    Value* to = from + width * pitch;
    std::fill_n(from, width * pitch, Value{});
    for (std::int64_t index = begin; index < end; ++index) {
      const std::int64_t first = index % strips * width;
      const std::int64_t count = std::min(width, inner - first);
      const Value* strip = values + index / strips * length * inner + first;
      for (std::int64_t row = 0; row < length; ++row) {
        const Value* ahead = strip + std::min(row + strip_rows_ahead, length - 1) * inner;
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
void transform_columns(bool forward, scalar::Complex<T>* values, const ColumnBlocks& shape) {
  transform_strips<T>(forward, values, shape, [&](const ColumnStrip<T>& strip) {
    scalar::Complex<T>* to = values + strip.block * shape.length * shape.inner + strip.first;
    for (std::int64_t row = 0; row < shape.length; ++row, to += shape.inner) {
      for (std::int64_t i = 0; i < strip.count; ++i) to[i] = strip.lines[i * strip.pitch + row];
    }
  });
}

}  // namespace ambidex::cpu
