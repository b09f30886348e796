// Element-wise work that repeats within one kernel.
#pragma once

#include <vector>

#include "engine/graph/node.hpp"

namespace ambidex::engine {

/// Stands for the elements of the row-major `storage` in any round. Work on it stays pending, and only
/// `run_loop` can compute it. `shape` is that of the storage, or empty if all its elements are equal.
Array loop_variable(const Shape& shape, Array storage);

struct Loop {
  std::vector<Array> variables;
  /// Each round computes all the values, and then writes them to the targets, which have one shape. The first
  /// is boolean, and a round changes nothing else where that is false.
  std::vector<Array> values = {};
  std::vector<Array> targets = {};
  std::int64_t most_rounds = 0;  ///< In which the first value can be true.
};

/// Runs rounds until the first value is false throughout.
void run_loop(const Loop& loop);

}  // namespace ambidex::engine
