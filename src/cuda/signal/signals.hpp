// This back end's part of the table for signals.
#pragma once

#include "backend/signals.hpp"

namespace ambidex::cuda {

backend::Signals signals();

}  // namespace ambidex::cuda
