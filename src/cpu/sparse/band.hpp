// LU with partial pivoting for a band matrix of float64 or complex128, by LAPACK.
#pragma once

#include <cstdint>

#include "ambidex/dtype.hpp"

namespace ambidex::cpu {

/// Element (i, j) lies at `below + above + i - j` in column j, which has `height()` elements.
struct Band {
  DType dtype;
  std::int32_t order;
  std::int32_t below;  ///< The diagonals under the main one.
  std::int32_t above;
  void* data = nullptr;
  std::int32_t* pivots = nullptr;

  /// Pivoting fills in as many diagonals again as there are below.
  std::int64_t height() const { return std::int64_t{2} * below + above + 1; }
};

/// Factors in place. Returns false for a zero pivot.
bool factor_band(const Band& band);

/// Overwrites `count` right-hand sides, which lie one after another, with the solutions.
void solve_band(const Band& band, bool transposed, void* rhs, std::int32_t count);

}  // namespace ambidex::cpu
