// For front ends whose language collects garbage, so that an array's handle outlives its last use.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "ambidex/array.hpp"

namespace ambidex {

/// The bytes that arrays hold on both devices, apart from host arrays of under 64 KiB. It never starts CUDA.
std::size_t memory_in_use();

/// When an expression grows too long, the library stores each value in it that the program holds, and it
/// cannot tell a dead temporary from a variable. Call this before recording more work on `operands`. If their
/// expression is nearly that long, and those values are large, it calls `collect` and then stores the
/// survivors. It asks for a thorough collection only if a quick one has left too much.
void collect_before_storing(std::span<const Array> operands,
                            const std::function<void(bool thorough)>& collect);

}  // namespace ambidex
