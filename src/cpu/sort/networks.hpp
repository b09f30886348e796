// Sorting networks: fixed lists of comparisons that sort any short row.
#pragma once

#include <cstdint>
#include <span>

namespace ambidex::cpu {

/// Up to here a network is quicker than the start of a vectorised quicksort.
inline constexpr std::int64_t longest_network = 48;

/// Two places, of which the first must get the lesser item.
struct Comparator {
  std::uint8_t first;
  std::uint8_t second;
};

std::span<const Comparator> sorting_network(std::int64_t length);

}  // namespace ambidex::cpu
