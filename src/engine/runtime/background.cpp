#include "engine/runtime/background.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "cpu/runtime/threads.hpp"

namespace ambidex::engine {
namespace {

/// A thread ends when it finds the queue empty, so an idle program has none.
class BackgroundPool {
 public:
  void submit(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    if (is_closed_) return;
    if (serving_ == 0) join(std::exchange(threads_, {}));
    queue_.push_back(std::move(task));
    if (serving_ >= background_threads()) return;
    threads_.reserve(threads_.size() + 1);
    threads_.push_back(cpu::start_thread([this] { serve(); }));
    ++serving_;
  }

  void finish(bool closing) noexcept {
    std::unique_lock lock(mutex_);
    is_closed_ = is_closed_ || closing;
    queue_.clear();
    std::vector<std::thread> threads = std::exchange(threads_, {});
    lock.unlock();
    join(std::move(threads));
  }

 private:
  static void join(std::vector<std::thread> threads) {
    for (std::thread& thread : threads) thread.join();
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (!queue_.empty()) {
      const std::function<void()> task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      try {
        task();
      } catch (const std::exception&) {
        // The thread that needs the outcome will meet the same failure, and report it.
      }
      lock.lock();
    }
    --serving_;
  }

  std::mutex mutex_;
  std::deque<std::function<void()>> queue_;
  std::vector<std::thread> threads_;
  int serving_ = 0;
  bool is_closed_ = false;
};

BackgroundPool& background_pool() {
  static auto* const instance = [] {
    std::atexit([] { background_pool().finish(true); });
    return new BackgroundPool;
  }();
  return *instance;
}

/// CUDA registers its own exit handlers while it starts, so those run before ours. The destructors of the
/// exiting thread's variables run before them all.
struct ExitGuard {
  ~ExitGuard() { finish_background_work(); }
};

void guard_exit_of_main_thread() {
  if (gettid() == getpid()) {
    thread_local const ExitGuard guard;
  }
}

[[maybe_unused]] const bool guarded_at_load = (guard_exit_of_main_thread(), true);

}  // namespace

int background_threads() {
  // Three start CUDA and two libraries together. Half of the cores are left to the work that goes on.
  return std::clamp(cpu::thread_count() / 2, 3, 8);
}

void run_in_background(std::function<void()> task) try {
  guard_exit_of_main_thread();
  background_pool().submit(std::move(task));
} catch (const std::system_error&) {
  // Without a thread, the work is done when it is needed.
}

void finish_background_work() noexcept { background_pool().finish(false); }

}  // namespace ambidex::engine
