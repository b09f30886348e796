// All the state that the engine keeps between calls.
#pragma once

#include <bitset>
#include <deque>
#include <memory>
#include <vector>

#include "engine/placement/ledger.hpp"
#include "engine/placement/start_up.hpp"
#include "engine/runtime/counters.hpp"
#include "engine/runtime/gpu.hpp"
#include "engine/runtime/machine.hpp"
#include "engine/runtime/trace.hpp"
#include "engine/schedule/capture.hpp"
#include "engine/schedule/scheduler.hpp"

namespace ambidex::engine {

/// What the GPU has done so far, as far as placement goes.
struct GpuHistory {
  StartUp start_up;
  Ledger ledger;
  std::bitset<component_count> confirmed;       ///< Libraries that have been waited for, and are there.
  std::bitset<Work::kind_count> kinds_refused;  ///< Work that needs a library that is missing.
  bool was_chosen = false;                      ///< Whether work has gone to the GPU unasked.
  bool has_queued_work = false;  ///< Whether it has had work since the program last waited for it.
  bool overlaps_start = false;   ///< Of the work being placed, which may be several calls.
};

/// Memory that one evaluation leaves for the next, so that a loop allocates none.
struct Workspace {
  Capture capture;
  backend::Launch launch;
};

/// The evaluation lock guards all of it. The public functions fetch it once, and pass it down.
struct Runtime {
  Gpu& gpu() { return stand_in != nullptr ? *stand_in : cuda; }
  /// Puts a stand-in in the place of the CUDA module, with no history. Null brings the module back.
  void substitute_gpu(std::unique_ptr<Gpu> replacement);

  const Profile& profile() { return machine.profile(gpu()); }

  void watch(const std::shared_ptr<Buffer>& buffer) {
    if (buffer->is_watched) return;
    watched_buffers.emplace_back(buffer);
    buffer->is_watched = true;
    ++newly_watched;
    newly_watched_bytes += static_cast<double>(buffer->bytes());
  }

  Gpu cuda{cuda_source};
  std::unique_ptr<Gpu> stand_in;
  Machine machine;
  GpuHistory history;

  PlanCache plans;
  ReusedRecipes reused_recipes;
  std::unique_ptr<Workspace> spare_workspace;
  std::uint64_t evaluations = 0;  ///< How many have begun.

  std::uint64_t recorded_nodes = 0;
  std::deque<std::weak_ptr<Buffer>> watched_buffers;  ///< See record/limits.hpp.
  std::size_t newly_watched = 0;
  double newly_watched_bytes = 0;

  Counters counters;
  std::vector<Trace*> traces;
  bool has_open_span = false;
};

/// It is never destroyed, since its threads and its CUDA context outlive any one user.
Runtime& runtime();

}  // namespace ambidex::engine
