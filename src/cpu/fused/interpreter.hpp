// Runs a Program one tile at a time. Intermediate values live in a few blocks that stay in the first-level
// cache, so memory sees each input and output once, however long the program is.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/program.hpp"
#include "cpu/fused/simd/kernels.hpp"
#include "cpu/fused/tiles.hpp"
#include "cpu/runtime/memory.hpp"

namespace ambidex::cpu {

/// What all threads share: each instruction's kernel, and the block that holds its value.
struct Schedule {
  struct Step {
    Kernel kernel = nullptr;
    Kernel word_run = nullptr;      ///< Replaces `kernel` in a tile whose positions are consecutive.
    bool only_starts_runs = false;  ///< Whether all its readers have a `word_run`, which needs one element.
    std::int64_t block = 0;         ///< The block's place in the workspace, in bytes per tile element.
  };

  explicit Schedule(const backend::Launch& launch);

  std::vector<Step> steps;
  std::int64_t bytes_per_element = 0;
  std::int64_t capacity = 0;        ///< The most elements that a tile should have.
  std::int64_t cost = 0;            ///< Of one element, roughly in additions.
  std::int64_t fetching_steps = 0;  ///< The steps that can fetch the next tile between them.
  bool fetches = false;             ///< Whether the inputs may come from beyond the caches.
  /// If not 0, a tile is some whole rows, and its values lie this far from row to row. See `spanning_pitch`.
  std::int64_t row_pitch = 0;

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

/// One thread's workspace.
class Interpreter {
 public:
  Interpreter(const backend::Launch& launch, const Schedule& schedule);

  /// Computes every value for `tile`, while fetching the inputs of the tile `next`, if there is one. The last
  /// instruction writes to `destination` when that is not null and the instruction computes anything.
  void run(const Tile& tile, const Tile* next, void* destination = nullptr);

  /// The dense values of the program's result `index`, until the next `run`.
  const void* result(std::size_t index) const { return values_[launch_.program.results[index].value].data; }

 private:
  struct Value {
    const void* data = nullptr;
    // What a packed input's block holds. Broadcast inputs are often the same from tile to tile.
    std::int64_t packed_offset = 0;
    Shape packed_extents;
    bool is_consecutive = false;  ///< Whether an input's offsets in this tile follow one another.
  };
  struct Fetch {
    const char* next;
    const char* end;
    std::int64_t share;  ///< The bytes that each step asks for.
  };

  void load(std::size_t index, const Tile& tile);
  void plan_fetches(const Tile& tile, const Tile& next);
  char* block(std::size_t index) const { return workspace_.data() + schedule_.steps[index].block * pitch_; }

  const backend::Launch& launch_;
  const Schedule& schedule_;
  std::int64_t pitch_;
  Scratch workspace_;
  std::vector<Value> values_;
  std::vector<Fetch> fetches_;
};

/// Runs a launch without reduced axes, and one with them.
void run_map(const backend::Launch& launch);
void run_reduction(const backend::Launch& launch);

}  // namespace ambidex::cpu
