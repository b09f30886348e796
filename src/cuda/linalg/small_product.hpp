// Real products with a small result or a narrow one, summed in float64 on Hopper's tensor cores.
#pragma once

#include "cuda/linalg/blas.hpp"

namespace ambidex::cuda {

/// One warp sums a tile of c: 32 × 32, 32 × 8 or 8 × 32.
enum class SmallTile { square, tall, flat };

struct SmallPlan {
  static constexpr int long_side = 32;
  static constexpr int short_side = 8;
  static constexpr int step_length = 16;  ///< Along k.
  static constexpr int block_warps = 4;
  static constexpr int most_parted_blocks = 1024;

  /// How many blocks a multiprocessor has registers for.
  static constexpr int resident_blocks(bool narrow, std::int64_t element_bytes) {
    if (!narrow) return 2;
    return element_bytes == sizeof(float) ? 4 : 3;
  }

  SmallTile tile;
  int shares;  ///< The warps to a part of k: 1, 4, 8, 16 or 32.
  int parts;   ///< Several need 4 shares or more, and at most `most_parted_blocks` in all.

  int rows() const { return tile == SmallTile::flat ? short_side : long_side; }
  int columns() const { return tile == SmallTile::tall ? short_side : long_side; }
  bool is_narrow() const { return tile != SmallTile::square; }
};

/// Which operands can be read in wide loads.
struct WideLoads {
  bool a;
  bool b;

  static WideLoads of(const Gemm& call);
  bool operator==(const WideLoads&) const = default;
  bool serve(SmallTile tile) const {
    return (a || tile == SmallTile::flat) && (b || tile == SmallTile::tall);
  }
};

/// Queues the products on the main stream, or returns false, with nothing written.
bool small_product(const Gemm& call, const SmallPlan& plan);

}  // namespace ambidex::cuda
