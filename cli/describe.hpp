// `ambidex info FILE`: an array's shape, type, range, symmetry and sparsity.
#pragma once

#include <string>

#include "ambidex/ambidex.hpp"

namespace ambidex::cli {

std::string describe(const Array& array, bool as_json);

}  // namespace ambidex::cli
