#include "engine/graph/lock.hpp"

#include <pthread.h>

#include <mutex>

#include "cpu/runtime/memory.hpp"

namespace ambidex::engine {
namespace {

// A recursive mutex remembers its owner by a thread number that changes in a forked child, so the depth is
// counted here, over a plain one.
std::mutex mutex;
thread_local int depth = 0;
std::mutex list_mutex;

void enter() {
  if (depth++ == 0) mutex.lock();
}

void leave() {
  if (--depth == 0) mutex.unlock();
}

bool guard_fork() {
  // Handlers run in reverse before a fork, and these locks must be taken before the memory pool's.
  cpu::memory_use();
  constexpr auto before = [] {
    enter();
    list_mutex.lock();
  };
  constexpr auto after = [] {
    list_mutex.unlock();
    leave();
  };
  return pthread_atfork(before, after, after) == 0;
}

}  // namespace

Lock::Lock() {
  [[maybe_unused]] static const bool guarded = guard_fork();
  enter();
}

Lock::~Lock() { leave(); }

ListLock::ListLock() noexcept { list_mutex.lock(); }

ListLock::~ListLock() { list_mutex.unlock(); }

}  // namespace ambidex::engine
