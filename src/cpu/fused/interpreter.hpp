// Runs a Program one tile at a time. Intermediate values live in a few blocks that stay in the first-level
// cache, so memory sees each input and output once, however long the program is.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/program.hpp"
#include "cpu/fused/schedule.hpp"
#include "cpu/runtime/memory.hpp"

namespace ambidex::cpu {

/// One thread's workspace.
class Interpreter {
 public:
  Interpreter(const backend::Launch& launch, const Schedule& schedule);

  const Schedule& schedule() const { return schedule_; }

  /// Computes every value for `tile`, while fetching the inputs of the tile `next`, if there is one. The last
  /// instruction writes to `destination` when that is not null and the instruction computes anything.
  void run(const Tile& tile, const Tile* next, void* destination = nullptr);

  /// For a schedule that `chains_rows`: computes the tile from the inputs straight into the output.
  void run_by_rows(const Tile& tile);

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
  void gather_rows(const backend::Instruction& gather, const Tile& tile, char* out) const;
  void run_chain(const Schedule::Step& last, std::size_t count);
  char* block(std::size_t index) const { return workspace_.data() + schedule_.steps[index].block * pitch_; }

  const backend::Launch& launch_;
  const Schedule& schedule_;
  std::int64_t pitch_;
  Scratch workspace_;
  std::vector<Value> values_;
  std::vector<Link> links_;
  std::vector<Fetch> fetches_;
};

/// Runs a launch with reduced axes.
void run_reduction(const backend::Launch& launch);

}  // namespace ambidex::cpu
