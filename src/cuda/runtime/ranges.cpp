#include "cuda/runtime/ranges.hpp"

#include <nvtx3/nvToolsExt.h>

namespace ambidex::cuda {

void begin_range(const char* name) noexcept { nvtxRangePushA(name); }

void end_range() noexcept { nvtxRangePop(); }

}  // namespace ambidex::cuda
