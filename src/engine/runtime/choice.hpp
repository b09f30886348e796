// Gathers what placement needs to know about a job, and asks it. These functions need the evaluation lock.
#pragma once

#include <bitset>
#include <string_view>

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
  StartUp start_up;
  std::bitset<component_count> confirmed;       ///< Libraries that have been waited for, and are there.
  std::bitset<Work::kind_count> kinds_refused;  ///< Work that needs a library that is missing.
  bool is_dry_run = false;                      ///< Whether choices start nothing.
};
GpuHistory& gpu_history();

Situation survey(const Job& job, FunctionRef<Residency(const Buffer&)> find = residency_of);

/// Waits for the GPU if that is the choice, and begins its start-up if that is due. A pin to a missing one
/// throws.
Choice choose(const Job& job, FunctionRef<Residency(const Buffer&)> find = residency_of,
              GpuHistory& history = gpu_history());

/// Sends work of this kind to the CPU from now on, unless it is pinned. The first call warns.
void refuse_for_missing_library(Work::Kind kind, std::string_view reason);

/// The job's row in a report, without its device and copies.
Step describe(const Job& job, const Situation& situation, const GpuHistory& history);

}  // namespace ambidex::engine
