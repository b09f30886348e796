// Gathers what placement needs to know about a job, and asks it. These functions need the evaluation lock.
#pragma once

#include <bitset>

#include "ambidex/profiling.hpp"
#include "engine/runtime/job.hpp"

namespace ambidex::engine {

/// Where a buffer's copies are. A dry run keeps these apart from the buffers.
struct Residency {
  bool on_cpu;
  bool on_gpu;
  double forgone_seconds;
};
inline constexpr auto residency_of = [](const Buffer& buffer) {
  return Residency{buffer.is_on(Device::cpu), buffer.is_on(Device::gpu),
                   buffer.is_exposed() ? 0 : buffer.forgone_seconds};
};

/// What the GPU has done so far, as far as placement goes.
struct GpuHistory {
  double forgone_before_start = 0;
  std::bitset<Work::kind_count> kinds_placed;
  bool started_in_dry_run = false;  ///< Whether an earlier step of a dry run would have started it.
};
GpuHistory& gpu_history();

Situation survey(const Job& job, FunctionRef<Residency(const Buffer&)> find = residency_of,
                 const GpuHistory& history = gpu_history());

/// Starts the GPU if that is the choice. A pin to a missing one throws.
Choice choose(const Job& job, FunctionRef<Residency(const Buffer&)> find = residency_of,
              GpuHistory& history = gpu_history());

/// Notes that the job's kernel has been compiled.
void note_gpu_run(const Job& job);

/// The job's row in a report, without its device and copies.
Step describe(const Job& job, const Situation& situation);

}  // namespace ambidex::engine
