#include "base/notify.hpp"

#include <atomic>
#include <chrono>
#include <iostream>
#include <mutex>
#include <utility>

namespace ambidex {
namespace {

struct Handler {
  std::mutex mutex;
  WarningHandler function = [](const Warning& warning) {
    std::cerr << "ambidex: warning: " + warning.message + "\n";
  };
};

// Never destroyed: a handler may own objects of an interpreter that is gone by then.
Handler& handler() {
  static auto* const instance = new Handler;
  return *instance;
}

std::atomic<InterruptCheck> interrupt_check{nullptr};

}  // namespace

WarningHandler set_warning_handler(WarningHandler replacement) {
  const std::scoped_lock lock(handler().mutex);
  return std::exchange(handler().function, std::move(replacement));
}

InterruptCheck set_interrupt_check(InterruptCheck check) { return interrupt_check.exchange(check); }

inline namespace base {

void warn(Warning::Kind kind, std::string message) {
  WarningHandler function;
  {
    const std::scoped_lock lock(handler().mutex);
    function = handler().function;
  }
  if (function) function(Warning{kind, std::move(message)});
}

void poll_interrupt() {
  using Clock = std::chrono::steady_clock;
  constexpr auto interval = std::chrono::milliseconds(100);
  thread_local Clock::time_point due;

  const InterruptCheck check = interrupt_check.load(std::memory_order_relaxed);
  if (check == nullptr) return;
  const Clock::time_point now = Clock::now();
  if (now < due) return;
  due = now + interval;
  if (check()) throw Interrupted("interrupted");
}

}  // namespace base
}  // namespace ambidex
