// How a failed command ends.
#pragma once

#include "arguments.hpp"

namespace ambidex::cli {

/// The exit code of `run`. If that throws, it prints the message and gives the code for that kind of failure.
ExitCode report_failure(ExitCode (*run)(int count, char** arguments), int count, char** arguments);

}  // namespace ambidex::cli
