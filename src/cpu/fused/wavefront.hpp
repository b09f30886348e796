// Runs consecutive element-wise launches together, so that each finds the rows of the one before in the
// cache.
#pragma once

#include <span>

#include "cpu/fused/tiles.hpp"

namespace ambidex::cpu {

/// The most launches that run together.
inline constexpr std::size_t longest_wavefront = 128;
/// Launches that take fewer elements than this gain nothing, but may run along with those that do.
inline constexpr std::int64_t fewest_wavefront_elements = 1 << 15;

/// Whether the launch is element-wise, and so brief that it need not be interruptible.
bool can_join_wavefront(const backend::Launch& launch);

/// Gives the same results as running the launches one by one. `done` counts those that are complete, also
/// after an exception.
void run_launches(std::span<const backend::Launch> launches, std::size_t& done);

/// The same for launches that can all join a wavefront, and whose `finished` rows have run already.
void run_in_wavefronts(std::span<const backend::Launch> launches, std::span<Rows> finished,
                       std::size_t& done);

void run_launch(const backend::Launch& launch);

}  // namespace ambidex::cpu
