// Measuring this machine.
#pragma once

#include "ambidex/profiling.hpp"
#include "engine/placement/profile_file.hpp"

namespace ambidex::ops {

/// Chooses the knobs, and then times each kind of work with them. The settings are as before on return.
engine::SavedProfile measure_machine(const TuneOptions& options);

}  // namespace ambidex::ops
