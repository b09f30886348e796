// Progress on a terminal.
#pragma once

#include <chrono>
#include <string>

namespace ambidex::cli {

/// A bar on stderr that appears once the work has run for a moment, and is wiped at the end. It shows
/// nothing unless stderr is a terminal.
class ProgressLine {
 public:
  ProgressLine(std::string activity, bool wanted);
  ~ProgressLine() { wipe(); }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(double fraction);
  void wipe();

 private:
  std::string activity_;
  bool enabled_;
  bool visible_ = false;
  std::chrono::steady_clock::time_point due_;
};

}  // namespace ambidex::cli
