// The `info` command.
#pragma once

#include <string>

#include "ambidex/device.hpp"

namespace ambidex::cli {

std::string as_text(const Info& info);
std::string as_json(const Info& info);

}  // namespace ambidex::cli
