// Grouping the unknowns of one multigrid level into those of the next.
#pragma once

#include "ambidex/sparse.hpp"

namespace ambidex::ops {

struct Aggregation {
  std::int64_t count = 0;
  /// For each unknown its aggregate, or -1 if smoothing alone settles it.
  Array owners;
  /// For each entry, the aggregate that it interpolates from, or -1. That is its column's, unless the entry
  /// is weak within its row. Then it is the row's own, which lumps it into the diagonal and keeps the next
  /// level sparse.
  Array targets;
};

/// The greedy method of Vaněk, Mandel and Brezina (1996). An unknown is strongly tied to another if their
/// entry is large for both rows, so no aggregate reaches across a jump in a conductivity.
Aggregation aggregate(const sparse::CsrArray& a);

}  // namespace ambidex::ops
