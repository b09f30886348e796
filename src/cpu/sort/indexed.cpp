// Writes to scattered places, and selection by flags.
#include "cpu/runtime/calls.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <mutex>
#include <numeric>
#include <vector>

#include "cpu/runtime/threads.hpp"
#include "cpu/sort/flags.hpp"

namespace ambidex::cpu {
namespace {

constexpr std::int64_t compact_grain = 1 << 16;

/// A place from `first` on, before which no flag is set.
std::int64_t skip_clear_flags(const std::uint8_t* flags, std::int64_t first, std::int64_t end) {
  std::array<std::uint64_t, 4> words;
  for (constexpr std::int64_t step = sizeof words; first + step <= end; first += step) {
    std::memcpy(words.data(), flags + first, sizeof words);
    if ((words[0] | words[1] | words[2] | words[3]) != 0) break;
  }
  return first;
}

/// Eight flags that are all alike take one step. Otherwise every element is stored, and only the kept ones
/// are passed, which needs no branch on a flag.
template <class T, class Source>
void keep_flagged(T* out, std::int64_t kept, const std::uint8_t* flags, std::int64_t first, std::int64_t end,
                  const Source source) {
  constexpr std::int64_t group = 8;
  constexpr std::uint64_t all_set = 0x0101'0101'0101'0101;
  const T* const last = out + kept;
  for (std::int64_t i = first; out != last;) {
    std::uint64_t word = 1;
    if (i + group <= end) std::memcpy(&word, flags + i, sizeof word);
    if (word == 0) {
      i = skip_clear_flags(flags, i + group, end);
    } else if (last - out < group) {
      *out = source(i);
      out += flags[i++] != 0 ? 1 : 0;
    } else if (word == all_set) {
      for (std::int64_t k = 0; k < group; ++k) *out++ = source(i++);
    } else {
      for (std::int64_t k = 0; k < group; ++k, word >>= 8) {
        *out = source(i++);
        out += (word & 0xff) != 0 ? 1 : 0;
      }
    }
  }
}

/// Counters of one byte let a vector take many flags at a time.
std::int64_t count_on_this_thread(const std::uint8_t* flags, std::int64_t size) {
  constexpr std::int64_t stretch = 240;
  std::int64_t total = 0;
  for (std::int64_t first = 0; first < size; first += stretch) {
    std::uint8_t count = 0;
    for (std::int64_t i = first; i < std::min(first + stretch, size); ++i) count += flags[i] != 0 ? 1 : 0;
    total += count;
  }
  return total;
}

template <class T>
void scatter_in_order(const backend::Scatter& call, T* target, std::int64_t begin, std::int64_t end) {
  const auto* values = static_cast<const T*>(call.values);
  const std::span offsets(call.offsets + begin, call.offsets + end);
  const auto write_each = [&](auto next_value) {
    if (call.accumulate) {
      for (const std::int64_t offset : offsets) target[offset] = scalar::add(target[offset], next_value());
    } else {
      for (const std::int64_t offset : offsets) target[offset] = next_value();
    }
  };
  if (call.has_one_value) return write_each([value = *values] { return value; });
  write_each([&, i = begin]() mutable { return values[i++]; });
}

/// Integers add up to the same in any order, so each task may fill bins of its own.
template <class T>
void add_integers_in_parallel(const backend::Scatter& call, std::int64_t grain) {
  auto* const target = static_cast<T*>(call.target);
  std::mutex mutex;
  parallel_ranges(call.count, grain, [&](std::int64_t begin, std::int64_t end) {
    std::vector<T> totals(call.target_size);
    scatter_in_order(call, totals.data(), begin, end);
    const std::scoped_lock lock(mutex);
    for (std::int64_t i = 0; i < call.target_size; ++i) {
      if (totals[i] != 0) target[i] = scalar::add(target[i], totals[i]);
    }
  });
}

}  // namespace

std::int64_t count_flags(const std::uint8_t* flags, std::int64_t size) {
  std::atomic<std::int64_t> total = 0;
  parallel_ranges(size, 16 * compact_grain, [&](std::int64_t begin, std::int64_t end) {
    total += count_on_this_thread(flags + begin, end - begin);
  });
  return total;
}

void scatter(const backend::Scatter& call) {
  constexpr std::int64_t grain = 1 << 17;
  constexpr std::int64_t most_private_bins = grain / 16;
  visit_dtype(without_sign(call.dtype), [&]<class T>(T) {
    if constexpr (scalar::Integer<T>) {
      if (call.accumulate && call.count > grain && call.target_size <= most_private_bins)
        return add_integers_in_parallel<T>(call, grain);
    }
    scatter_in_order(call, static_cast<T*>(call.target), 0, call.count);
  });
}

void compact(const backend::Compact& call) {
  std::vector<std::int64_t> starts(divide_up(call.size, compact_grain) + 1);
  parallel_ranges(call.size, compact_grain, [&](std::int64_t begin, std::int64_t end) {
    starts[begin / compact_grain + 1] =
        end - begin == call.size ? call.kept : count_on_this_thread(call.flags + begin, end - begin);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  parallel_ranges(call.size, compact_grain, [&](std::int64_t begin, std::int64_t end) {
    const std::int64_t start = starts[begin / compact_grain];
    const std::int64_t kept = starts[begin / compact_grain + 1] - start;
    if (call.values == nullptr) {
      keep_flagged(static_cast<std::int64_t*>(call.output) + start, kept, call.flags, begin, end,
                   [](std::int64_t i) { return i; });
      return;
    }
    visit_itemsize(itemsize(call.dtype), [&]<class T>(T) {
      keep_flagged(static_cast<T*>(call.output) + start, kept, call.flags, begin, end,
                   [values = static_cast<const T*>(call.values)](std::int64_t i) { return values[i]; });
    });
  });
}

}  // namespace ambidex::cpu
