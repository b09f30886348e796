// Large products on the GPU whose operands are still on the host, or whose result is wanted there.
#pragma once

#include "engine/runtime/job.hpp"
#include "engine/runtime/runtime.hpp"

namespace ambidex::engine {

/// Whether the job, which multiplies its two `reads` into its one blank array, is large enough to cut up.
bool is_streamable(const Job& job);

/// Runs it on the GPU with the copies overlapping the arithmetic, and in pieces if it does not fit. Returns
/// false when there is nothing to overlap, or no room even for pieces. Needs the lock.
bool stream_product(Runtime& runtime, const Job& job, const backend::Product& layout);

}  // namespace ambidex::engine
