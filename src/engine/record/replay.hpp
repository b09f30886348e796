// Running a tape on new arguments. The whole of it is placed as one job.
#pragma once

#include <span>
#include <vector>

#include "engine/runtime/tape.hpp"

namespace ambidex::engine {

/// Gives the arguments their new values, and returns the function's results. They must have the shapes and
/// types of the recorded ones. If their indices are outside what the tape allows, it does nothing and returns
/// nothing.
std::optional<std::vector<Array>> replay(Tape& tape, std::span<Array* const> arguments,
                                         std::span<const Scalar> numbers);

}  // namespace ambidex::engine
