// A sum runs through blocks of a fixed length. Each block is summed from zero and the total of the earlier
// ones is added to it, which keeps rounding error small and lets threads share a long run without changing a
// bit. Single precision is summed in double. A floating product is one block, because a later block could
// overflow on its own where the whole product does not.
#include "cpu/sort/scan.hpp"

#include <algorithm>
#include <vector>

#include "base/scalar/cast.hpp"
#include "cpu/runtime/threads.hpp"

namespace ambidex::cpu {
namespace {

constexpr std::int64_t block_length = 4096;
// Columns that go down the scanned axis together: whole cache lines, and totals that stay in the cache.
constexpr std::int64_t strip_width = 1024;
constexpr std::int64_t task_elements = 1 << 16;
// Sharing one run takes two passes over it.
constexpr int threads_to_share_a_run = 3;

template <class T>
struct Sums {
  using Element = T;
  using Total = std::conditional_t<scalar::is_complex_number<T>, scalar::Complex<double>,
                                   std::conditional_t<scalar::Float<T>, double, T>>;
  static constexpr bool in_blocks = true;
  static Total combine(Total a, Total b) { return scalar::add(a, b); }
};

template <class T>
struct Products {
  using Element = T;
  using Total = T;
  static constexpr bool in_blocks = scalar::Integer<T>;
  static Total combine(Total a, Total b) { return scalar::multiply(a, b); }
};

template <class Rule>
class Scanner {
 public:
  using T = typename Rule::Element;
  using Total = typename Rule::Total;

  explicit Scanner(const backend::Scan& call)
      : call_(call),
        input_(static_cast<const T*>(call.input)),
        output_(static_cast<T*>(call.output)),
        block_(Rule::in_blocks ? block_length : call.length) {}

  void run() const {
    if (call_.inner > 1) {
      scan_strips();
    } else if (thread_count() >= threads_to_share_a_run * call_.outer && call_.length > 2 * task_elements) {
      for (std::int64_t run = 0; run < call_.outer; ++run) scan_shared_run(run * call_.length);
    } else {
      parallel_ranges(call_.outer, divide_up(task_elements, call_.length),
                      [&](std::int64_t begin, std::int64_t end) {
                        for (std::int64_t run = begin; run < end; ++run) scan_run(run * call_.length);
                      });
    }
  }

 private:
  /// Gives `emit` each place in the block that begins at `first`, with the block's own total so far.
  template <class Emit>
  Total walk_block(std::int64_t start, std::int64_t first, const Emit& emit) const {
    const T* terms = input_ + start;
    const std::int64_t end = std::min(first + block_, call_.length);
    auto total = scalar::cast<Total>(terms[first]);
    emit(first, total);
    for (std::int64_t i = first + 1; i < end; ++i) {
      total = Rule::combine(total, scalar::cast<Total>(terms[i]));
      emit(i, total);
    }
    return total;
  }

  /// Writes one block, and returns the total up to its end. The first block ignores `carry`.
  Total scan_block(std::int64_t start, std::int64_t first, Total carry) const {
    T* results = output_ + start;
    if (first == 0)
      return walk_block(start, 0, [=](std::int64_t i, Total own) { results[i] = scalar::cast<T>(own); });
    return Rule::combine(carry, walk_block(start, first, [=](std::int64_t i, Total own) {
                           results[i] = scalar::cast<T>(Rule::combine(carry, own));
                         }));
  }

  void scan_run(std::int64_t start) const {
    Total carry = {};
    for (std::int64_t first = 0; first < call_.length; first += block_) {
      if (first > 0) poll_interrupt_in_task();
      carry = scan_block(start, first, carry);
    }
  }

  void scan_shared_run(std::int64_t start) const {
    const std::int64_t blocks = divide_up(call_.length, block_);
    const std::int64_t grain = divide_up(task_elements, block_);
    std::vector<Total> carries(blocks);
    parallel_ranges(blocks - 1, grain, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i)
        carries[i + 1] = walk_block(start, i * block_, [](std::int64_t, Total) {});
    });
    for (std::int64_t i = 2; i < blocks; ++i) carries[i] = Rule::combine(carries[i - 1], carries[i]);
    parallel_ranges(blocks, grain, [&](std::int64_t begin, std::int64_t end) {
      poll_interrupt_in_task();
      for (std::int64_t i = begin; i < end; ++i) scan_block(start, i * block_, carries[i]);
    });
  }

  void scan_strip(std::int64_t start, std::int64_t width, Total* __restrict own,
                  Total* __restrict carry) const {
    for (std::int64_t row = 0; row < call_.length; ++row) {
      const T* __restrict terms = input_ + start + row * call_.inner;
      T* __restrict results = output_ + start + row * call_.inner;
      if (row % block_ != 0) {
        for (std::int64_t i = 0; i < width; ++i)
          own[i] = Rule::combine(own[i], scalar::cast<Total>(terms[i]));
      } else {
        if (row > 0) poll_interrupt_in_task();
        for (std::int64_t i = 0; i < width; ++i) {
          if (row > 0) carry[i] = row == block_ ? own[i] : Rule::combine(carry[i], own[i]);
          own[i] = scalar::cast<Total>(terms[i]);
        }
      }
      if (row < block_) {
        for (std::int64_t i = 0; i < width; ++i) results[i] = scalar::cast<T>(own[i]);
      } else {
        for (std::int64_t i = 0; i < width; ++i)
          results[i] = scalar::cast<T>(Rule::combine(carry[i], own[i]));
      }
    }
  }

  void scan_strips() const {
    const std::int64_t strips = divide_up(call_.inner, strip_width);
    const std::int64_t widest = std::min(call_.inner, strip_width);
    parallel_ranges(call_.outer * strips, divide_up(task_elements, call_.length * widest),
                    [&](std::int64_t begin, std::int64_t end) {
                      if (begin > 0) poll_interrupt_in_task();
                      std::vector<Total> totals(2 * widest);
                      for (std::int64_t task = begin; task < end; ++task) {
                        const std::int64_t column = task % strips * strip_width;
                        scan_strip(task / strips * call_.length * call_.inner + column,
                                   std::min(strip_width, call_.inner - column), totals.data(),
                                   totals.data() + widest);
                      }
                    });
  }

  const backend::Scan& call_;
  const T* input_;
  T* output_;
  std::int64_t block_;
};

}  // namespace

void scan(const backend::Scan& call) {
  visit_dtype(without_sign(call.dtype), [&]<class T>(T) {
    if constexpr (!(std::is_integral_v<T> && std::is_signed_v<T>)) {
      call.combine == Op::add ? Scanner<Sums<T>>(call).run() : Scanner<Products<T>>(call).run();
    }
  });
}

}  // namespace ambidex::cpu
