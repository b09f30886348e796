#include "ops/pde/periodic.hpp"

#include <algorithm>

#include "ambidex/manipulation.hpp"
#include "engine/record/evaluate.hpp"

namespace ambidex::ops {

std::vector<Index> along(int axis, const Slice& slice) {
  std::vector<Index> index(static_cast<std::size_t>(axis), whole);
  index.emplace_back(slice);
  return index;
}

GhostLayers::GhostLayers(const GridEquation& equation, std::int64_t most)
    : periodic_(equation.periodic), depth_(std::max<std::int64_t>(most, 1)), equation_(equation) {
  // The layers then add at most a quarter to each axis.
  constexpr std::int64_t points_per_layer = 8;
  for (int i = 0; i < 3; ++i) {
    if (periodic_[i])
      depth_ = std::clamp<std::int64_t>(equation.axes[i].points / points_per_layer, 1, depth_);
  }
  for (int i = 0; i < 3; ++i) {
    if (periodic_[i]) equation_.axes[i] = {equation.axes[i].points + 2 * depth_, false, false};
  }
  equation_.periodic = {};
  if (equation.source) equation_.source = added(*equation.source);
  if (equation.resistivity) equation_.resistivity = added(*equation.resistivity);
}

Array GhostLayers::added(Array x) const {
  for (int i = 0; i < 3; ++i) {
    if (periodic_[i]) x = concat({x.get(along(i, {-depth_})), x, x.get(along(i, {0, depth_}))}, i);
  }
  return engine::packed(x);
}

Array GhostLayers::removed(Array x) const {
  for (int i = 0; i < 3; ++i) {
    if (periodic_[i]) x = x.get(along(i, {depth_, -depth_}));
  }
  return x;
}

}  // namespace ambidex::ops
