// Periodic axes for kernels that know none: the grid gets ghost layers, which are copies from its other end.
// Each sweep spoils one layer, so a grid with m of them can take m sweeps.
#pragma once

#include "ops/pde/field.hpp"

namespace ambidex::ops {

/// The index of a grid that takes `slice` along one axis, and all of the others.
std::vector<Index> along(int axis, const Slice& slice);

class GhostLayers {
 public:
  /// As many layers as repay their sweeps, and no more than `most`.
  GhostLayers(const GridEquation& equation, std::int64_t most);

  std::int64_t depth() const { return depth_; }
  /// That of the wider grid, which has no periodic axis.
  const GridEquation& equation() const { return equation_; }

  Array added(Array x) const;
  Array removed(Array x) const;

 private:
  std::array<bool, 3> periodic_;
  std::int64_t depth_;
  GridEquation equation_;
};

}  // namespace ambidex::ops
