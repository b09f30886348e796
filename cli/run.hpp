// `ambidex run`: another program, with the drop-in BLAS preloaded.
#pragma once

#include "arguments.hpp"

namespace ambidex::cli {

/// Ends this process as the other program ends.
[[noreturn]] void run_with_drop_in(const Request& request);

}  // namespace ambidex::cli
