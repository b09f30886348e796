// One-dimensional transforms. Only fftw.cpp knows that FFTW does them.
#pragma once

#include <cstdint>
#include <memory>

#include "backend/signals.hpp"

namespace ambidex::cpu {

/// Lines of consecutive elements, in two separate blocks of memory.
struct Lines {
  backend::Transform::Kind kind;
  DType precision;
  std::int64_t length;
  std::int64_t count;
  std::int64_t input_pitch;  ///< From one line to the next, in elements.
  std::int64_t output_pitch;

  bool operator==(const Lines&) const = default;
};

/// Make it on the thread that the engine called. FFTW aborts when an allocation fails, so the constructor
/// and `run` first make sure of the memory, and throw backend::Failure without it.
class LineTransform {
 public:
  explicit LineTransform(const Lines& lines);

  /// Whether `run` can take this address. It can take any multiple of 64.
  static bool is_aligned(const void* address);

  /// Whether there is memory for this many threads to call `run` at once, each with a copy of its input and
  /// output. Unless this has said so, only one thread may.
  bool admit_threads(int threads);

  /// A transform to real values overwrites its input, and no other does.
  void run(void* input, void* output) const;

 private:
  struct Plan;
  std::shared_ptr<const Plan> plan_;
  bool has_ample_memory_ = false;
};

}  // namespace ambidex::cpu
