// The library's side of the warning handler and the interrupt check.
#pragma once

#include <string>

#include "ambidex/error.hpp"

namespace ambidex {
inline namespace base {

void warn(Warning::Kind kind, std::string message);

/// Throws Interrupted if the user's check is due and says so. Cheap enough to call every few microseconds.
void poll_interrupt();

}  // namespace base
}  // namespace ambidex
