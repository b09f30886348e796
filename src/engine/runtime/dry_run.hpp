// Evaluation without the work, to tell what it would do.
#pragma once

#include <vector>

#include "ambidex/profiling.hpp"
#include "engine/runtime/job.hpp"

namespace ambidex::engine {

/// The steps that evaluating `array` would take. The real evaluator runs on a copy of the pending graph, so
/// the two cannot drift apart.
std::vector<Step> rehearse(const Array& array);

/// During a rehearsal, notes the job in place of running it, and returns true. Needs the evaluation lock.
bool play_in_rehearsal(const Job& job);

}  // namespace ambidex::engine
