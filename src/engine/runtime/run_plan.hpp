// Evaluation from end to end: capture the graph, find its plan, and run each step.
#pragma once

#include "engine/runtime/runtime.hpp"

namespace ambidex::engine {

/// Needs the evaluation lock. GPU work may still be queued on return. If it throws, the steps that have run
/// stand, and the other nodes are still pending.
void run_request(Runtime& runtime, const Request& request);

}  // namespace ambidex::engine
