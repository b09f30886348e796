// Launches without reduced axes.
#pragma once

#include "cpu/fused/interpreter.hpp"

namespace ambidex::cpu {

void run_map(const backend::Launch& launch);

/// Runs those of `rows` that are not among `finished`, which lies within them, and adds them to it.
void run_map(const backend::Launch& launch, Rows rows, Rows& finished);

/// Whether the launch's results are so large that `run_map` writes them past the cache.
bool should_stream(const backend::Launch& launch);

/// A launch that runs a few rows at a time, on the calling thread. A row is one index of its first axis.
class MapByRows {
 public:
  MapByRows(const backend::Launch& launch, std::int64_t most_rows, bool streams);

  const Schedule& schedule() const { return schedule_; }
  /// Runs those of `rows` that are not among `finished`.
  void run(Interpreter& interpreter, Rows rows, Rows finished) const;

 private:
  void run_all(Interpreter& interpreter, Rows rows) const;

  const backend::Launch& launch_;
  Schedule schedule_;
  Shape extents_;
  const Kernels* streamer_;
};

}  // namespace ambidex::cpu
