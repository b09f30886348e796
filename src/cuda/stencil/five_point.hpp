// Several sweeps of a uniform 2-D grid in one pass over memory. Each function returns how many it made, or 0
// to decline.
#pragma once

#include "backend/grids.hpp"

namespace ambidex::cuda {

/// For 2-D grids so small that the time goes in waiting.
int sweep_in_tiles(const backend::Relaxation& call);
int sweep_in_strips(const backend::Relaxation& call);

}  // namespace ambidex::cuda
