#include "cpu/sort/networks.hpp"

#include <array>

namespace ambidex::cpu {
namespace {

/// Batcher's odd-even merge sort. Runs of `run` items are merged in pairs, by comparisons at halving
/// distances.
template <class Visitor>
constexpr void for_each_comparator(int length, const Visitor& visit) {
  for (int run = 1; run < length; run *= 2) {
    for (int distance = run; distance > 0; distance /= 2) {
      for (int i = distance % run; i + distance < length; ++i) {
        const bool is_lower_half = (i - distance % run) / distance % 2 == 0;
        if (is_lower_half && i / (2 * run) == (i + distance) / (2 * run))
          visit(Comparator{static_cast<std::uint8_t>(i), static_cast<std::uint8_t>(i + distance)});
      }
    }
  }
}

constexpr auto network_starts = [] {
  std::array<std::size_t, longest_network + 2> starts = {};
  for (int length = 0; length <= longest_network; ++length) {
    starts[length + 1] = starts[length];
    for_each_comparator(length, [&](Comparator) { ++starts[length + 1]; });
  }
  return starts;
}();

constexpr auto all_comparators = [] {
  std::array<Comparator, network_starts.back()> all = {};
  std::size_t next = 0;
  for (int length = 0; length <= longest_network; ++length)
    for_each_comparator(length, [&](Comparator pair) { all[next++] = pair; });
  return all;
}();

}  // namespace

std::span<const Comparator> sorting_network(std::int64_t length) {
  return {all_comparators.data() + network_starts[length],
          all_comparators.data() + network_starts[length + 1]};
}

}  // namespace ambidex::cpu
