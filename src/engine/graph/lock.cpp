#include "engine/graph/lock.hpp"

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "cpu/runtime/memory.hpp"

namespace ambidex::engine {
namespace {

// A recursive mutex remembers its owner by a thread number that changes in a forked child, so the depth is
// counted here, over a plain one.
std::mutex mutex;
thread_local int depth = 0;
std::mutex list_mutex;
std::mutex queue_mutex;
std::atomic<bool> readers_locked = false;

void lock_readers() {
  while (readers_locked.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
}

void unlock_readers() { readers_locked.store(false, std::memory_order_release); }

void enter() {
  if (depth++ == 0) mutex.lock();
}

void leave() {
  if (--depth == 0) mutex.unlock();
}

bool register_fork_handlers() {
  // Handlers run in reverse before a fork, and these locks must be taken before the memory pool's.
  cpu::memory_use();
  constexpr auto before = [] {
    enter();
    list_mutex.lock();
    queue_mutex.lock();
    lock_readers();
  };
  constexpr auto after = [] {
    unlock_readers();
    queue_mutex.unlock();
    list_mutex.unlock();
    leave();
  };
  return pthread_atfork(before, after, after) == 0;
}

}  // namespace

void Lock::guard_fork() { [[maybe_unused]] static const bool registered = register_fork_handlers(); }

bool Lock::is_held() { return depth > 0; }

Lock::Lock() {
  guard_fork();
  enter();
}

Lock::~Lock() { leave(); }

ListLock::ListLock() noexcept { list_mutex.lock(); }

ListLock::~ListLock() { list_mutex.unlock(); }

QueueLock::QueueLock() noexcept { queue_mutex.lock(); }

QueueLock::~QueueLock() { queue_mutex.unlock(); }

ReaderLock::ReaderLock() noexcept { lock_readers(); }

ReaderLock::~ReaderLock() { unlock_readers(); }

}  // namespace ambidex::engine
