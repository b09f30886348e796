// Sweeps over grids, and transfers between them.
#pragma once

#include "backend/grids.hpp"

namespace ambidex::cuda {

void relax_grid(const backend::Relaxation& call, int* done);
void resample_grid(const backend::Resampling& call);

}  // namespace ambidex::cuda
