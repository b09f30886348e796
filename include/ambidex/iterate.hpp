// An independent loop for every element, in one kernel. See docs/fusion.md.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "ambidex/array.hpp"

namespace ambidex {

struct Iterated {
  std::vector<Array> state;
  Array steps;    ///< int64: how many each element took.
  Array stopped;  ///< Where `until` holds for the final state. The others reached the limit.
};

/// For each element, runs `while (!until(state) && steps < max_steps) state = step(state)`. The arrays of
/// `state` broadcast to one shape, and keep their types.
///
/// Each function is called once, on arrays that stand for the state at any step. They may do element-wise
/// work on those, draw random numbers, and look up tables with `interp`, `searchsorted` or integer indices.
/// Reading, slicing or reducing them throws ValueError.
Iterated iterate(const std::function<std::vector<Array>(const std::vector<Array>&)>& step,
                 const std::vector<Array>& state, std::int64_t max_steps,
                 const std::function<Array(const std::vector<Array>&)>& until = nullptr);

}  // namespace ambidex
