// A plan as a report, with each step placed but not run.
#pragma once

#include <vector>

#include "ambidex/profiling.hpp"
#include "engine/runtime/runtime.hpp"

namespace ambidex::engine {

/// The steps that evaluating `array` would take now. Needs the evaluation lock.
std::vector<Step> explain_plan(Runtime& runtime, const Array& array);

}  // namespace ambidex::engine
