#include "progress_line.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

namespace ambidex::cli {
namespace {

constexpr int bar_width = 30;
constexpr auto first_delay = std::chrono::milliseconds(300);
constexpr auto interval = std::chrono::milliseconds(100);

}  // namespace

ProgressLine::ProgressLine(std::string activity, bool wanted)
    : activity_(std::move(activity)),
      enabled_(wanted && isatty(STDERR_FILENO) != 0),
      due_(std::chrono::steady_clock::now() + first_delay) {}

void ProgressLine::show(double fraction) {
  const auto now = std::chrono::steady_clock::now();
  if (!enabled_ || now < due_) return;
  due_ = now + interval;
  visible_ = true;
  std::string bar(bar_width, ' ');
  std::fill_n(bar.begin(), static_cast<int>(bar_width * std::clamp(fraction, 0.0, 1.0)), '#');
  std::cerr << '\r' + activity_ + ": [" + bar + "] " + std::to_string(static_cast<int>(100 * fraction)) + '%';
}

void ProgressLine::wipe() {
  if (std::exchange(visible_, false)) std::cerr << "\r\x1b[K";
}

}  // namespace ambidex::cli
