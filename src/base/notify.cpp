#include "base/notify.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <iostream>
#include <memory>
#include <mutex>
#include <utility>

namespace ambidex {
namespace {

void print_warning(const Warning& warning) { std::cerr << "ambidex: warning: " + warning.message + "\n"; }

// No other code runs under this mutex, not even a handler's copy constructor.
std::mutex handler_mutex;
// Never destroyed: a handler may own objects of an interpreter that is gone by then.
std::shared_ptr<const WarningHandler>* handler = nullptr;

/// `fork` takes locks in the reverse order of their registration, and this one must follow the engine's.
[[gnu::constructor(101)]] void install_default_handler() {
  handler = new std::shared_ptr(std::make_shared<const WarningHandler>(print_warning));
  constexpr auto unlock = [] { handler_mutex.unlock(); };
  pthread_atfork([] { handler_mutex.lock(); }, unlock, unlock);
}

std::shared_ptr<const WarningHandler> current_handler() {
  const std::scoped_lock lock(handler_mutex);
  return *handler;
}

std::atomic<InterruptCheck> interrupt_check{nullptr};

}  // namespace

WarningHandler set_warning_handler(WarningHandler replacement) {
  auto other = std::make_shared<const WarningHandler>(std::move(replacement));
  {
    const std::scoped_lock lock(handler_mutex);
    handler->swap(other);
  }
  return *other;
}

InterruptCheck set_interrupt_check(InterruptCheck check) { return interrupt_check.exchange(check); }

inline namespace base {

void warn(Warning::Kind kind, std::string message) {
  const WarningHandler function = *current_handler();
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
