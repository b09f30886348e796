// The commands that measure this machine.
#pragma once

#include "arguments.hpp"

namespace ambidex::cli {

void run_tune(const Request& request);

/// Becomes the benchmark program that lies beside this one. `arguments` start with "bench", and end with
/// null.
[[noreturn]] void become_bench(char** arguments);

}  // namespace ambidex::cli
