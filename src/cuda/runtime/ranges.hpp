// Named ranges on the timeline of Nsight and other NVTX tools.
#pragma once

namespace ambidex::cuda {

void begin_range(const char* name) noexcept;
void end_range() noexcept;

}  // namespace ambidex::cuda
