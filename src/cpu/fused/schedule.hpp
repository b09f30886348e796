// How the interpreter will run a Program: its kernels, its blocks of workspace and the size of its tiles.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/program.hpp"
#include "cpu/fused/simd/kernels.hpp"
#include "cpu/fused/tiles.hpp"

namespace ambidex::cpu {

/// What all threads share: each instruction's kernel, and the block that holds its value.
struct Schedule {
  struct Step {
    Kernel kernel = nullptr;
    Kernel word_run = nullptr;      ///< Replaces `kernel` in a tile whose positions are consecutive.
    bool only_starts_runs = false;  ///< Whether all its readers have a `word_run`, which needs one element.
    std::int64_t block = 0;         ///< The block's place in the workspace, in bytes per tile element.
    bool gathers_rows = false;      ///< Whether it copies whole rows of a table. See `find_row_gathers`.
    bool is_skipped = false;        ///< Whether it only makes the offsets for such a step.
    bool is_chained = false;        ///< Whether a chain computes it, in place of `kernel`.
    bool is_streamed = false;       ///< Whether nothing but chains reads it.
    /// For the last instruction of a chain: the chain's kernel, and its place among `links`.
    ChainKernel chain = nullptr;
    std::uint32_t first_link = 0;
    std::uint32_t link_count = 0;
  };
  /// A `Link` whose operand is still the number of a value.
  struct UnboundLink {
    Link::Action action;
    std::uint16_t value;
  };

  /// What the caller knows of the launch's way through memory.
  enum class Traffic : std::uint8_t {
    unknown,
    cached,    ///< The inputs will be in a cache, however large they are.
    streamed,  ///< The results are written past the cache.
  };

  explicit Schedule(const backend::Launch& launch, Traffic traffic = Traffic::unknown);

  std::vector<Step> steps;
  std::vector<UnboundLink> links;
  std::int64_t bytes_per_element = 0;
  std::int64_t capacity = 0;        ///< The most elements that a tile should have.
  std::int64_t cost = 0;            ///< Of one element, roughly in additions.
  std::int64_t fetching_steps = 0;  ///< The steps that can fetch the next tile between them.
  bool fetches = false;             ///< Whether the inputs may come from beyond the caches.
  bool is_one_chain = false;        ///< Whether one chain does all the arithmetic.
  /// If not 0, a tile is some whole rows, and its values lie this far from row to row. See `spanning_pitch`.
  std::int64_t row_pitch = 0;
  /// Whether that chain runs row by row, where the rows lie. Only a tile's width then counts
  /// against `capacity`.
  bool chains_rows = false;

  /// The elements from the first of the tile to its last, with any gaps.
  std::int64_t span_of(const Tile& tile) const {
    if (row_pitch == 0) return tile.size();
    return (*(tile.extents.end() - 2) - 1) * row_pitch + tile.extents.back();
  }
  /// Whether the tile's elements lie under `strides` as its values do.
  bool lies_as_values(const Tile& tile, const Strides& strides) const {
    if (row_pitch == 0) return is_row_major(tile.extents, strides);
    return strides.back() == 1 && *(strides.end() - 2) == row_pitch;
  }

  /// How many tiles of `tile_size` elements are worth handing to another thread.
  std::int64_t tiles_per_task(std::int64_t tile_size) const;
};

/// Finds the runs of cheap arithmetic that a chain kernel can do, and enters them in the schedule.
void find_chains(const backend::Launch& launch, Schedule& schedule);

}  // namespace ambidex::cpu
