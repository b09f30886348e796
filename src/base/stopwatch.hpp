// Adds up time, for the profiler.
#pragma once

#include <chrono>

namespace ambidex {
inline namespace base {

/// From an arbitrary start.
inline double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Adds its lifetime to a total.
class [[nodiscard]] Stopwatch {
 public:
  explicit Stopwatch(double& total_seconds) : total_(total_seconds) {}
  ~Stopwatch() { total_ += seconds_now() - start_; }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

 private:
  double& total_;
  double start_ = seconds_now();
};

}  // namespace base
}  // namespace ambidex
