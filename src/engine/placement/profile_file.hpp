// A measured profile as JSON. docs/placement.md gives the format.
#pragma once

#include <string>
#include <string_view>

#include "base/knobs.hpp"
#include "engine/placement/profile.hpp"

namespace ambidex::engine {

/// A curve without points was not measured, and the estimate stands in for it.
struct SavedProfile {
  std::string processor;
  int threads = 0;
  std::string gpu_name;  ///< Empty if there was none.
  Profile costs;
  Knobs knobs;
};

std::string to_json(const SavedProfile& profile);

/// Throws ValueError with the reason if the text is no profile that this release can read.
SavedProfile parse_profile(std::string_view json);

}  // namespace ambidex::engine
