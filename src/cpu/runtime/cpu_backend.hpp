// The CPU's function table.
#pragma once

#include <string>

#include "backend/backend.hpp"

namespace ambidex::cpu {

const backend::Backend& table();

/// The processor's model name.
std::string processor_name();

}  // namespace ambidex::cpu
