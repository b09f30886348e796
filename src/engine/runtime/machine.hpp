// The profile in force.
#pragma once

#include <optional>
#include <string>

#include "engine/placement/profile_file.hpp"
#include "engine/runtime/gpu.hpp"

namespace ambidex::engine {

class Machine {
 public:
  /// The saved measurements where they fit this machine, and estimates for the rest. The first call reads the
  /// file, sets the knobs from it, and warns if it is damaged or foreign.
  const Profile& profile(const Gpu& gpu);

  /// The path of the file in use, or nothing if all costs are estimates.
  std::string profile_path(const Gpu& gpu);

  /// Makes the next call put the profile together again. Assign an empty Machine to have it read the file
  /// too.
  void forget_estimates() { threads_ = 0; }

 private:
  bool has_read_ = false;
  std::optional<SavedProfile> saved_;
  // What `profile_` was put together for.
  int threads_ = 0;
  const backend::Card* card_ = nullptr;
  Profile profile_;
};

}  // namespace ambidex::engine
