// Moving buffers between the devices. These functions need the evaluation lock.
#pragma once

#include "engine/runtime/runtime.hpp"

namespace ambidex::engine {

/// Makes sure of a copy on `side`. A blank buffer gets uninitialised memory. When the GPU is full, other
/// arrays move to the host.
backend::Status bring_to(Runtime& runtime, Buffer& buffer, Device side);

/// Repeats `attempt` while it runs out of GPU memory and evicting other arrays frees some.
backend::Status with_eviction(Runtime& runtime, std::size_t wanted_bytes,
                              FunctionRef<backend::Status()> attempt);

/// A copy waits for the work that is queued before it, and a profiler must count that wait as computing.
backend::Status finish_work_before_copy(Runtime& runtime);

/// Waits for the GPU's queued work, if it is running. Placement is not told, so a profiler changes no choice.
void wait_for_gpu(Runtime& runtime, std::string_view operation);

}  // namespace ambidex::engine
