// Reading the tiles of a shifted input.
#pragma once

#include <optional>

#include "cpu/fused/tiles.hpp"

namespace ambidex::cpu {

/// Where the tile starts in the shifted input, if its elements lie under the input's strides from there.
std::optional<std::int64_t> shifted_offset(const backend::Stream& input, const Tile& tile);

/// Copies any tile of the shifted input into dense memory.
void pack_shifted(char* dense, const backend::Stream& input, const Tile& tile);

}  // namespace ambidex::cpu
