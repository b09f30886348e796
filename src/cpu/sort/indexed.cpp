// Writes to scattered places, and selection by flags.
#include "cpu/runtime/calls.hpp"

#include <numeric>
#include <vector>

#include "cpu/runtime/threads.hpp"

namespace ambidex::cpu {
namespace {

constexpr std::int64_t compact_grain = 1 << 16;

/// Stores every element and advances past the kept ones, which needs no branch on the flag.
template <class T, class Source>
void keep_flagged(T* out, std::int64_t kept, const std::uint8_t* flags, std::int64_t first,
                  const Source& source) {
  for (std::int64_t i = first, written = 0; written < kept; ++i) {
    out[written] = source(i);
    written += flags[i] != 0 ? 1 : 0;
  }
}

}  // namespace

void scatter(const backend::Scatter& call) {
  visit_dtype(without_sign(call.dtype), [&]<class T>(T) {
    auto* target = static_cast<T*>(call.target);
    const auto* values = static_cast<const T*>(call.values);
    for (std::int64_t i = 0; i < call.count; ++i) {
      T& element = target[call.offsets[i]];
      element = call.accumulate ? scalar::add(element, values[i]) : values[i];
    }
  });
}

void compact(const backend::Compact& call) {
  std::vector<std::int64_t> starts(divide_up(call.size, compact_grain) + 1);
  parallel_ranges(call.size, compact_grain, [&](std::int64_t begin, std::int64_t end) {
    std::uint32_t kept = 0;
    for (std::int64_t i = begin; i < end; ++i) kept += call.flags[i] != 0 ? 1 : 0;
    starts[begin / compact_grain + 1] = kept;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  parallel_ranges(call.size, compact_grain, [&](std::int64_t begin, std::int64_t /*end*/) {
    const std::int64_t start = starts[begin / compact_grain];
    const std::int64_t kept = starts[begin / compact_grain + 1] - start;
    if (call.values == nullptr) {
      keep_flagged(static_cast<std::int64_t*>(call.output) + start, kept, call.flags, begin,
                   [](std::int64_t i) { return i; });
      return;
    }
    visit_itemsize(itemsize(call.dtype), [&]<class T>(T) {
      keep_flagged(static_cast<T*>(call.output) + start, kept, call.flags, begin,
                   [values = static_cast<const T*>(call.values)](std::int64_t i) { return values[i]; });
    });
  });
}

}  // namespace ambidex::cpu
