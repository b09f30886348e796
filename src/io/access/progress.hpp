// How far a read or write has come.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>

namespace ambidex::io {

/// Joins the stages of the work into one fraction that only rises.
class Progress {
 public:
  explicit Progress(const std::function<void(double)>& report) : report_(report) {}

  /// Begins a stage of `units`, which takes `share` of the work that remains.
  void begin(std::int64_t units, double share = 1);

  /// Any thread may call this. On the one that made the object it also reports, and may throw Interrupted.
  void advance(std::int64_t units);

  void finish() const;

 private:
  const std::function<void(double)>& report_;
  std::thread::id owner_ = std::this_thread::get_id();
  double from_ = 0;
  double to_ = 0;
  std::int64_t total_ = 1;
  std::atomic<std::int64_t> done_{0};
};

}  // namespace ambidex::io
