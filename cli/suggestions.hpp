// What a mistyped command or option may have meant.
#pragma once

#include <string>
#include <vector>

namespace ambidex::cli {

/// " Did you mean 'inv'?" for the nearest of the `known` words, or nothing if none is near.
std::string suggestion(const std::string& typed, const std::vector<std::string>& known);

}  // namespace ambidex::cli
