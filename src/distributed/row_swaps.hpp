// Applying the row swaps of an elimination.
#pragma once

#include <span>

#include "distributed/scalapack.hpp"

namespace ambidex::distributed {

/// Swap k is that of row `first + k` with row `partners[k]`.
struct RowSwaps {
  std::int64_t first;
  std::span<const int> partners;
  bool are_undone = false;
};

/// Swaps within the columns from `begin` to `end`. ScaLAPACK's `laswp` would send a message for each swap,
/// and miss the cache at each element. This finds where the rows end up, and moves many columns at once.
void swap_rows(const Blocks& x, const RowSwaps& swaps, std::int64_t begin, std::int64_t end);

}  // namespace ambidex::distributed
