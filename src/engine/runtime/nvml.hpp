// Describing the card through the driver's management library, which takes 9 ms where CUDA's start takes 200.
#pragma once

#include <optional>

#include "backend/gpu.hpp"

namespace ambidex::engine {

/// The card that CUDA would use, or nothing if there is none. With a driver but no NVML, it is a modest one.
std::optional<backend::Card> ask_driver_for_card();

}  // namespace ambidex::engine
