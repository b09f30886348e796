#include "cpu/runtime/threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <fstream>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/notify.hpp"
#include "base/settings.hpp"
#include "base/shapes.hpp"

namespace ambidex::cpu {
namespace {

// Long enough to bridge the gap between two operations of a loop, and short enough to leave the cores to
// the BLAS library's threads when its turn comes.
constexpr auto spin_time = std::chrono::microseconds(50);
constexpr auto waiting_poll_interval = std::chrono::milliseconds(50);

template <class Condition>
bool spin_until(const Condition& condition) {
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  return true;
}

/// The processors in the affinity mask, or fewer under a container's CPU quota.
int usable_processors() {
  cpu_set_t mask;
  int count = sched_getaffinity(0, sizeof mask, &mask) == 0
                  ? CPU_COUNT(&mask)
                  : static_cast<int>(std::thread::hardware_concurrency());
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    count = static_cast<int>(std::min<std::int64_t>(count, divide_up(quota, period)));
  }
  return std::max(count, 1);
}

struct Job {
  std::int64_t count;
  FunctionRef<void(std::int64_t)> body;
  std::atomic<std::int64_t> next{0};
  std::atomic<bool> failed{false};
  std::atomic<bool> may_stop{false};  ///< Set by a worker's first poll.
  std::exception_ptr error = nullptr;

  void attempt(FunctionRef<void()> step) noexcept {
    try {
      step();
    } catch (...) {
      next = count;
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }

  void work() noexcept {
    attempt([&] {
      for (std::int64_t i = next++; i < count; i = next++) body(i);
    });
  }
};

/// Null on every thread but the pool's own.
thread_local Job* served_job = nullptr;

/// The caller never waits for a worker to wake, only for those that have joined its job to leave it.
class Workers {
 public:
  bool try_run(Job& job) {
    if (busy_.exchange(true)) return false;
    const auto helpers = static_cast<int>(std::min<std::int64_t>(job.count, thread_count())) - 1;
    hire(helpers);
    {
      const std::scoped_lock lock(mutex_);
      job_ = &job;
      places_ = helpers;
      ++generation_;
    }
    if (helpers == workers_) {
      work_posted_.notify_all();
    } else {
      for (int i = 0; i < helpers; ++i) work_posted_.notify_one();
    }
    job.work();
    {
      const std::scoped_lock lock(mutex_);
      places_ = 0;
    }
    wait_for_helpers(job);
    busy_ = false;
    return true;
  }

 private:
  void wait_for_helpers(Job& job) {
    const auto done = [&] { return working_ == 0; };
    if (spin_until(done)) return;
    std::unique_lock lock(mutex_);
    while (!work_done_.wait_for(lock, waiting_poll_interval, done)) {
      lock.unlock();
      if (job.may_stop && !job.failed) job.attempt([] { poll_interrupt(); });
      lock.lock();
    }
  }

  void hire(int wanted) noexcept {
    for (; workers_ < wanted; ++workers_) {
      try {
        start_thread([this] { serve(); }).detach();
      } catch (const std::exception&) {
        break;  // Fewer threads do the same work.
      }
    }
  }

  [[noreturn]] void serve() {
    for (std::uint64_t seen = 0;;) {
      const auto posted = [&] { return generation_ != seen; };
      spin_until(posted);
      std::unique_lock lock(mutex_);
      work_posted_.wait(lock, posted);
      seen = generation_;
      if (places_ == 0) continue;
      --places_;
      ++working_;
      served_job = job_;
      lock.unlock();
      served_job->work();
      lock.lock();
      if (--working_ == 0) work_done_.notify_one();
    }
  }

  std::atomic<bool> busy_{false};
  int workers_ = 0;
  std::mutex mutex_;
  std::condition_variable work_posted_;
  std::condition_variable work_done_;
  Job* job_ = nullptr;
  int places_ = 0;
  std::atomic<int> working_{0};
  std::atomic<std::uint64_t> generation_{0};
};

/// A forked child has none of the workers, so it starts a new pool over the old one without destroying it.
Workers& workers() {
  static Workers* const instance = [] {
    pthread_atfork(nullptr, nullptr, [] { new (&workers()) Workers; });
    return new Workers;
  }();
  return *instance;
}

}  // namespace

int thread_count() {
  if (settings().threads > 0) return settings().threads;
  // Not initialised in place: the guard of a static is a lock, which a forked child could inherit.
  static std::atomic<int> processors = 0;
  if (processors == 0) processors = usable_processors();
  return processors;
}

std::thread start_thread(std::function<void()> body) {
  struct BlockedSignals {  // A new thread inherits the mask.
    BlockedSignals() {
      sigset_t every_signal;
      sigfillset(&every_signal);
      pthread_sigmask(SIG_SETMASK, &every_signal, &old_mask);
    }
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &old_mask, nullptr); }
    sigset_t old_mask = {};
  };
  const BlockedSignals blocked;
  return std::thread(std::move(body));
}

void parallel_for(std::int64_t count, FunctionRef<void(std::int64_t)> body) {
  if (count > 1 && thread_count() > 1) {
    Job job{count, body};
    if (workers().try_run(job)) {
      if (job.error) std::rethrow_exception(job.error);
      return;
    }
  }
  for (std::int64_t i = 0; i < count; ++i) body(i);
}

void parallel_ranges(std::int64_t count, std::int64_t grain,
                     FunctionRef<void(std::int64_t, std::int64_t)> body) {
  parallel_for(divide_up(count, grain),
               [&](std::int64_t i) { body(i * grain, std::min(count, (i + 1) * grain)); });
}

bool is_pool_thread() { return served_job != nullptr; }

void poll_interrupt_in_task() {
  if (served_job == nullptr) return poll_interrupt();
  if (!served_job->may_stop) served_job->may_stop = true;
  if (served_job->failed) throw Interrupted("another task failed");
}

}  // namespace ambidex::cpu
