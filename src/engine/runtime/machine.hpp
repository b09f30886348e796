// The profile in force. These functions need the evaluation lock.
#pragma once

#include <string>

#include "engine/placement/profile.hpp"

namespace ambidex::engine {

/// The saved measurements where they fit this machine, and estimates for the rest. The first call reads the
/// file, sets the knobs from it, and warns if it is damaged or foreign.
const Profile& current_profile();

/// The path of the profile in use, or nothing if all costs are estimates.
std::string profile_in_use();

/// Makes the next call read the file again.
void forget_profile();

}  // namespace ambidex::engine
