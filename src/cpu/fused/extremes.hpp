// Where the smallest or the largest value of each run is, in one pass.
#pragma once

#include <cstdint>

#include "base/op_table.hpp"

namespace ambidex::cpu {

/// For each of `rows` consecutive runs, the place of its first NaN, or else of its first extreme value.
struct ExtremeSearch {
  Op extreme;  ///< `minimum` or `maximum`.
  DType dtype;
  const void* values;
  std::int64_t rows;
  std::int64_t length;
  std::int64_t* places;
};
void locate_extremes(const ExtremeSearch& search);

}  // namespace ambidex::cpu
