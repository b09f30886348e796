#include "ops/offload/caller_memory.hpp"

#include <algorithm>
#include <atomic>
#include <limits>

#include "ambidex/interop.hpp"
#include "ambidex/manipulation.hpp"
#include "base/dtypes.hpp"
#include "cpu/runtime/threads.hpp"
#include "engine/graph/node.hpp"
#include "ops/linalg/factors.hpp"

namespace ambidex::ops {
namespace {

using backend::CallerMatrix;

/// Calls `visitor(Real{}, parts)`, where an element is `parts` real numbers.
template <class Visitor>
void visit_parts(DType dtype, const Visitor& visitor) {
  const std::int64_t parts = is_complex(dtype) ? 2 : 1;
  real_type(dtype) == DType::float32 ? visitor(float{}, parts) : visitor(double{}, parts);
}

/// Calls `body(column, first_row, end_row)` for the rows of each column that `part` covers.
void each_column(std::int64_t rows, std::int64_t columns, Part part,
                 FunctionRef<void(std::int64_t, std::int64_t, std::int64_t)> body) {
  constexpr std::int64_t elements_per_task = 1 << 16;
  const std::int64_t gap = part.unit_diagonal ? 1 : 0;
  cpu::parallel_ranges(columns, divide_up(elements_per_task, rows),
                       [&](std::int64_t begin, std::int64_t end) {
                         for (std::int64_t j = begin; j < end; ++j)
                           body(j, part.kind == Part::Kind::lower ? j + gap : 0,
                                part.kind == Part::Kind::upper ? j + 1 - gap : rows);
                       });
}

template <class Real>
bool are_all_finite(const Real* values, std::int64_t count) {
  Real faults = 0;  // A selection vectorises, where an early return would not.
  for (std::int64_t i = 0; i < count; ++i)
    faults = std::abs(values[i]) <= std::numeric_limits<Real>::max() ? faults : 1;
  return faults == 0;
}

Array copy_part(const CallerMatrix& matrix, DType dtype, Part part, bool conjugates) {
  Array copy = column_major_blank({1, matrix.rows, matrix.columns}, dtype);
  void* const data = engine::node_of(copy).buffer->allocate_on_host("BLAS");
  visit_parts(dtype, [&]<class Real>(Real, std::int64_t parts) {
    each_column(matrix.rows, matrix.columns, part, [&](std::int64_t j, std::int64_t first, std::int64_t end) {
      const Real* from = static_cast<const Real*>(matrix.data) + j * matrix.leading * parts;
      Real* to = static_cast<Real*>(data) + j * matrix.rows * parts;
      std::fill(to, to + first * parts, Real{0});
      std::copy(from + first * parts, from + end * parts, to + first * parts);
      std::fill(to + end * parts, to + matrix.rows * parts, Real{0});
      if (part.unit_diagonal) to[j * parts] = 1;
      if (part.real_diagonal && parts == 2) to[2 * j + 1] = 0;
      for (std::int64_t i = first; conjugates && i < end; ++i) to[2 * i + 1] = -to[2 * i + 1];
    });
  });
  return copy;
}

template <class Real>
struct Factor {
  Factor(const void* number, std::int64_t parts, Real absent)
      : re(number != nullptr ? static_cast<const Real*>(number)[0] : absent),
        im(number != nullptr && parts == 2 ? static_cast<const Real*>(number)[1] : 0) {}
  Real re;
  Real im;
};

/// to = factor from, or to += factor from, over `count` real numbers.
template <bool Adds, class Real>
void scale_into(Real* to, const Real* from, std::int64_t count, Factor<Real> factor) {
  const auto put = [&](std::int64_t i, Real value) { to[i] = Adds ? to[i] + value : value; };
  if (factor.im == 0) {
    for (std::int64_t i = 0; i < count; ++i) put(i, factor.re * from[i]);
    return;
  }
  for (std::int64_t i = 0; i < count; i += 2) {
    const Real re = from[i];
    const Real im = from[i + 1];
    put(i, factor.re * re - factor.im * im);
    put(i + 1, factor.re * im + factor.im * re);
  }
}

}  // namespace

std::optional<Array> copy_if_finite(const CallerMatrix& matrix, DType dtype, Part part) {
  Array copy = copy_part(matrix, dtype, part, false);
  return is_finite(copy, part) ? std::optional(std::move(copy)) : std::nullopt;
}

Array as_factor(const CallerMatrix& matrix, DType dtype) {
  const bool conjugates = matrix.transpose == 'C' && is_complex(dtype);
  const Array stack = matrix.leading == matrix.rows && !conjugates
                          ? borrow({.data = matrix.data,
                                    .dtype = dtype,
                                    .shape = {1, matrix.rows, matrix.columns},
                                    .strides = {matrix.rows * matrix.columns, 1, matrix.rows},
                                    .writable = false})
                          : copy_part(matrix, dtype, {}, conjugates);
  return matrix.transpose == 'N' ? stack : matrix_transpose(stack);
}

bool is_finite(const Array& result, Part part) {
  const std::int64_t rows = result.shape()[1];
  const void* const data = engine::node_of(result).address(Device::cpu);
  std::atomic<bool> finite = true;
  visit_parts(result.dtype(), [&]<class Real>(Real, std::int64_t parts) {
    each_column(rows, result.shape()[2], part, [&](std::int64_t j, std::int64_t first, std::int64_t end) {
      if (!are_all_finite(static_cast<const Real*>(data) + (j * rows + first) * parts, (end - first) * parts))
        finite = false;
    });
  });
  return finite;
}

void write_back(const CallerMatrix& matrix, const Array& result, Part part, const void* alpha,
                const void* beta) noexcept {
  const void* const data = engine::node_of(result).address(Device::cpu);
  visit_parts(result.dtype(), [&]<class Real>(Real, std::int64_t parts) {
    const Factor<Real> of_new(alpha, parts, 1);
    const Factor<Real> of_old(beta, parts, 0);
    each_column(matrix.rows, matrix.columns, part, [&](std::int64_t j, std::int64_t first, std::int64_t end) {
      Real* to = static_cast<Real*>(matrix.data) + (j * matrix.leading + first) * parts;
      const Real* from = static_cast<const Real*>(data) + (j * matrix.rows + first) * parts;
      const std::int64_t count = (end - first) * parts;
      if (of_old.re == 0 && of_old.im == 0) return scale_into<false>(to, from, count, of_new);
      if (of_old.re != 1 || of_old.im != 0) scale_into<false>(to, to, count, of_old);
      scale_into<true>(to, from, count, of_new);
    });
  });
}

bool is_zero(const void* number, DType dtype) {
  bool zero = false;
  visit_parts(dtype, [&]<class Real>(Real, std::int64_t parts) {
    const Factor<Real> factor(number, parts, 1);
    zero = factor.re == 0 && factor.im == 0;
  });
  return zero;
}

}  // namespace ambidex::ops
