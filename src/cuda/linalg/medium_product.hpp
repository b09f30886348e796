// float32 products that fill the card, but are too short for the split. They are summed in float64 on
// Hopper's tensor cores.
#pragma once

#include <array>

#include "cuda/linalg/blas.hpp"

namespace ambidex::cuda {

struct MediumTile {
  int rows;
  int columns;
};

inline constexpr std::array<MediumTile, 7> medium_tiles = {
    {{64, 64}, {128, 32}, {32, 128}, {128, 16}, {16, 128}, {64, 32}, {32, 64}}};

/// How many blocks a multiprocessor has registers for.
constexpr int resident_blocks(MediumTile tile) { return tile.rows * tile.columns > 2048 ? 4 : 6; }

struct MediumPlan {
  static constexpr int step_length = 8;  ///< Along k.
  static constexpr int most_shares = 8;

  std::size_t tile;  ///< Of `medium_tiles`.
  int shares;        ///< The blocks among which a tile's k is divided.
};

/// Queues the products on the main stream, or returns false, with nothing written.
bool medium_product(const Gemm& call, const MediumPlan& plan);

}  // namespace ambidex::cuda
