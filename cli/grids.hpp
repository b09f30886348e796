// The commands `heat` and `poisson`.
#pragma once

#include "compute.hpp"

namespace ambidex::cli {

/// `read` loads a file, whose role it is told for the progress line.
Result solve_grid(const Request& request,
                  const std::function<Array(const std::string& path, const std::string& role)>& read);

}  // namespace ambidex::cli
