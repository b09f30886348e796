// y = a x for a matrix in compressed sparse rows. It is bound by memory, and the threads take runs of rows as
// they become free.
#include "cpu/sparse/product.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "backend/sparse_arithmetic.hpp"
#include "base/dtypes.hpp"
#include "cpu/runtime/calls.hpp"
#include "cpu/runtime/threads.hpp"

namespace ambidex::cpu {
namespace {

// About 30 µs of work on an EPYC core, which repays handing it to another thread.
constexpr double terms_per_task = 1 << 15;
// In entries. The processor's own prefetching stops at the end of each page.
constexpr std::int64_t prefetch_distance = 256;
// The same for scattered elements of x, which it cannot foresee. For a grid's, that would only cost time.
constexpr std::int64_t gather_distance = 48;
constexpr std::int64_t most_orderly_step = 512;  // In columns, between the starts of neighbouring rows.
// The columns of x whose sums stay in registers together.
constexpr std::int64_t panel_width = 8;

template <class T, class I, class Column, bool IsScattered = false>
class RowSums {
 public:
  explicit RowSums(const backend::SparseProduct& call)
      : starts_(static_cast<const I*>(call.a.starts)),
        columns_(static_cast<const Column*>(call.a.columns)),
        values_(static_cast<const T*>(call.a.values)),
        x_(static_cast<const T*>(call.x)),
        y_(static_cast<T*>(call.y)),
        width_(call.width),
        last_entry_(call.a.entries - 1) {}

  void run(std::int64_t begin, std::int64_t end) const {
    if (IsScattered || width_ == 1) {
      for (std::int64_t row = begin; row < end; ++row)
        y_[row] = sums<1>(row, starts_[row], starts_[row + 1], x_, 1)[0];
      return;
    }
    for (std::int64_t row = begin; row < end; ++row) {
      std::int64_t column = 0;
      for (; column + panel_width <= width_; column += panel_width) store<panel_width>(row, column);
      for (; column < width_; ++column) store<1>(row, column);
    }
  }

 private:
  template <std::size_t Count>
  void store(std::int64_t row, std::int64_t column) const {
    std::ranges::copy(sums<Count>(row, starts_[row], starts_[row + 1], x_ + column, width_),
                      y_ + row * width_ + column);
  }

  /// The entries from `first` to below `last`, times `Count` neighbouring columns of x.
  template <std::size_t Count>
  [[gnu::always_inline]] std::array<T, Count> sums(std::int64_t row, std::int64_t first, std::int64_t last,
                                                   const T* x, std::int64_t stride) const {
    if (last - first > backend::long_row_entries) [[unlikely]]
      return pairwise_sums<Count>(row, first, last, x, stride);
    const auto add_entry = [&](std::array<T, Count>& totals, std::int64_t k) {
      if constexpr (IsScattered) __builtin_prefetch(x + columns_[std::min(k + gather_distance, last_entry_)]);
      const T* factors = x + backend::column_near(row, columns_[k]) * stride;
      for (std::size_t j = 0; j < Count; ++j)
        totals[j] = backend::add_product(totals[j], values_[k], factors[j]);
    };
    std::array<T, Count> totals = {};
    std::int64_t k = first;
    if constexpr (Count == 1) {  // A single sum would wait for each of its additions.
      std::array<T, 1> odd_totals = {};
      for (; k + 2 <= last; k += 2) {
        __builtin_prefetch(values_ + k + prefetch_distance);
        add_entry(totals, k);
        add_entry(odd_totals, k + 1);
      }
      totals[0] = scalar::add(totals[0], odd_totals[0]);
      if (k < last) add_entry(totals, k);
    } else {
      for (; k < last; ++k) add_entry(totals, k);
    }
    return totals;
  }

  template <std::size_t Count>
  [[gnu::noinline]] std::array<T, Count> pairwise_sums(std::int64_t row, std::int64_t first,
                                                       std::int64_t last, const T* x,
                                                       std::int64_t stride) const {
    const std::int64_t cuts[] = {first, first + (last - first) / 2, last};
    std::array<T, Count> totals = {};
#pragma GCC unroll 1
    for (int half = 0; half < 2; ++half) {
      const std::array<T, Count> part = sums<Count>(row, cuts[half], cuts[half + 1], x, stride);
      for (std::size_t j = 0; j < Count; ++j) totals[j] = scalar::add(totals[j], part[j]);
    }
    return totals;
  }

  const I* starts_;
  const Column* columns_;
  const T* values_;
  const T* x_;
  T* y_;
  std::int64_t width_;
  std::int64_t last_entry_;
};

/// Whether those rows read x in no order, as far as two of them in the middle show.
template <class I>
bool is_scattered(const backend::SparseProduct& call, std::int64_t begin, std::int64_t end) {
  const I* starts = static_cast<const I*>(call.a.starts) + (begin + end) / 2;
  const auto* columns = static_cast<const I*>(call.a.columns);
  return end - begin > 2 && starts[1] < call.a.entries &&
         std::abs(columns[starts[1]] - columns[starts[0]]) > most_orderly_step;
}

template <class T, class I>
void sum_rows(const backend::SparseProduct& call, std::int64_t begin, std::int64_t end) {
  if (call.width == 1 && is_scattered<I>(call, begin, end))
    return RowSums<T, I, I, true>(call).run(begin, end);
  RowSums<T, I, I>(call).run(begin, end);
}

}  // namespace

std::int64_t rows_per_task(const backend::SparseProduct& call) {
  const double terms_per_row = static_cast<double>(call.width) *
                               (1 + static_cast<double>(call.a.entries) / static_cast<double>(call.a.rows));
  return static_cast<std::int64_t>(std::max(terms_per_task / terms_per_row, 1.0));
}

void multiply_rows(const backend::SparseProduct& call, std::int64_t begin, std::int64_t end) {
  visit_floating(call.a.dtype, [&]<class T>(T) {
    if (call.a.index_type == DType::int64) return sum_rows<T, std::int64_t>(call, begin, end);
    if (call.a.has_short_columns) return RowSums<T, std::int32_t, std::uint16_t>(call).run(begin, end);
    sum_rows<T, std::int32_t>(call, begin, end);
  });
}

void sparse_product(const backend::SparseProduct& call) {
  parallel_ranges(call.a.rows, rows_per_task(call),
                  [&](std::int64_t begin, std::int64_t end) { multiply_rows(call, begin, end); });
}

}  // namespace ambidex::cpu
