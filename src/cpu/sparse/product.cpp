// y = a x for a matrix in compressed sparse rows. It is bound by memory, so the loops are plain ones, and the
// threads take runs of rows as they become free.
#include <algorithm>
#include <array>

#include "backend/sparse_arithmetic.hpp"
#include "base/dtypes.hpp"
#include "cpu/runtime/calls.hpp"
#include "cpu/runtime/threads.hpp"

namespace ambidex::cpu {
namespace {

// About 30 µs of work on an EPYC core, which repays handing it to another thread.
constexpr double terms_per_task = 1 << 15;
// The columns of x whose sums stay in registers together.
constexpr std::int64_t panel_width = 8;

template <class T, class I>
class RowSums {
 public:
  explicit RowSums(const backend::SparseProduct& call)
      : starts_(static_cast<const I*>(call.pattern)),
        columns_(starts_ + call.rows + 1),
        values_(static_cast<const T*>(call.values)),
        x_(static_cast<const T*>(call.x)),
        y_(static_cast<T*>(call.y)),
        width_(call.width) {}

  void run(std::int64_t begin, std::int64_t end) const {
    if (width_ == 1) {
      for (std::int64_t row = begin; row < end; ++row)
        y_[row] = sums<1>(starts_[row], starts_[row + 1], x_, 1)[0];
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
    std::ranges::copy(sums<Count>(starts_[row], starts_[row + 1], x_ + column, width_),
                      y_ + row * width_ + column);
  }

  /// The entries from `first` to below `last`, times `Count` neighbouring columns of x.
  template <std::size_t Count>
  [[gnu::always_inline]] std::array<T, Count> sums(std::int64_t first, std::int64_t last, const T* x,
                                                   std::int64_t stride) const {
    if (last - first > backend::long_row_entries) [[unlikely]]
      return pairwise_sums<Count>(first, last, x, stride);
    std::array<T, Count> totals = {};
    for (std::int64_t k = first; k < last; ++k) {
      const T* factors = x + columns_[k] * stride;
      for (std::size_t j = 0; j < Count; ++j)
        totals[j] = backend::add_product(totals[j], values_[k], factors[j]);
    }
    return totals;
  }

  template <std::size_t Count>
  [[gnu::noinline]] std::array<T, Count> pairwise_sums(std::int64_t first, std::int64_t last, const T* x,
                                                       std::int64_t stride) const {
    const std::int64_t cuts[] = {first, first + (last - first) / 2, last};
    std::array<T, Count> totals = {};
#pragma GCC unroll 1
    for (int half = 0; half < 2; ++half) {
      const std::array<T, Count> part = sums<Count>(cuts[half], cuts[half + 1], x, stride);
      for (std::size_t j = 0; j < Count; ++j) totals[j] = scalar::add(totals[j], part[j]);
    }
    return totals;
  }

  const I* starts_;
  const I* columns_;
  const T* values_;
  const T* x_;
  T* y_;
  std::int64_t width_;
};

template <class T, class I>
void multiply_rows(const backend::SparseProduct& call) {
  const double terms_per_row = static_cast<double>(call.width) *
                               (1 + static_cast<double>(call.entries) / static_cast<double>(call.rows));
  const auto grain = static_cast<std::int64_t>(std::max(terms_per_task / terms_per_row, 1.0));
  parallel_ranges(call.rows, grain,
                  [&](std::int64_t begin, std::int64_t end) { RowSums<T, I>(call).run(begin, end); });
}

}  // namespace

void sparse_product(const backend::SparseProduct& call) {
  visit_floating(call.dtype, [&]<class T>(T) {
    (call.index_type == DType::int32 ? multiply_rows<T, std::int32_t> : multiply_rows<T, std::int64_t>)(call);
  });
}

}  // namespace ambidex::cpu
