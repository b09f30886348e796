// Describing the card through the driver's management library, in a small part of the time that CUDA takes to
// start.
#pragma once

#include <optional>

#include "backend/gpu.hpp"

namespace ambidex::engine {

/// The card that CUDA would use, or nothing if there is none. With a driver but no NVML, it is a modest one.
std::optional<backend::Card> ask_driver_for_card();

}  // namespace ambidex::engine
