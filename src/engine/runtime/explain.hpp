// Evaluation without the work, to tell what it would do.
#pragma once

#include <vector>

#include "ambidex/profiling.hpp"
#include "engine/runtime/job.hpp"

namespace ambidex::engine {

/// The steps that evaluating `array` would take. The real evaluator runs on a copy of the pending graph, so
/// the two cannot drift apart.
std::vector<Step> dry_run(const Array& array);

/// During a dry run, notes the job in place of running it, and returns true. Needs the evaluation lock.
bool play_in_dry_run(const Job& job);

}  // namespace ambidex::engine
