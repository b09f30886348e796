// Gathers what placement needs to know about a job, and asks it. These functions need the evaluation lock.
#pragma once

#include <string_view>

#include "ambidex/profiling.hpp"
#include "engine/runtime/job.hpp"
#include "engine/runtime/runtime.hpp"

namespace ambidex::engine {

/// Where a buffer's copies are, or would be by some step of a plan.
struct Residency {
  double bytes = 0;
  bool on_cpu = false;
  bool on_gpu = false;
  double forgone_seconds = 0;
};
Residency residency_of(const Buffer& buffer);

/// Calls its argument for each of a job's buffers once, and says whether it is written.
using Residencies = FunctionRef<void(FunctionRef<void(const Residency&, bool written)>)>;

Situation survey(const Job& job, const GpuHistory& history, Residencies each_residency);
Situation survey(const Job& job, const GpuHistory& history);

/// What `choose` would say in that situation. It starts nothing, and notes its choice only in `history`.
Choice foresee_choice(Runtime& runtime, const Job& job, const Situation& situation, GpuHistory& history);

/// Waits for the GPU if that is the choice, and begins its start-up if that is due. A pin to a missing one
/// throws.
Choice choose(Runtime& runtime, const Job& job);

/// Has a kernel compiled in the background, unless it has been seen before. `launch` is as in a Job.
void compile_ahead(Runtime& runtime, const Kernel& kernel, const backend::Launch& launch);

/// Sends work of this kind to the CPU from now on, unless it is pinned. The first call warns.
void refuse_for_missing_library(Runtime& runtime, Work::Kind kind, std::string_view reason);

/// The job's row in a report, without its device and copies.
Step describe(Runtime& runtime, const Job& job, const Situation& situation, const GpuHistory& history);

}  // namespace ambidex::engine
