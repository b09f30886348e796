// A pool of worker threads that survives fork.
#pragma once

#include <cstdint>
#include <functional>
#include <thread>

#include "base/function_ref.hpp"

namespace ambidex::cpu {

/// The threads that share parallel work, the caller included.
int thread_count();

/// A thread that leaves signals to the program's own threads. Throws std::system_error if there is none to be
/// had.
std::thread start_thread(std::function<void()> body);

/// Calls `body(i)` for each i from 0 to below `count`, on any thread and in any order, and waits. The first
/// exception cancels the calls that have not begun, stops the workers at their next poll, and is rethrown.
/// While the pool is busy, as in a nested call, the caller does all the work.
void parallel_for(std::int64_t count, FunctionRef<void(std::int64_t)> body);

/// `parallel_for` over ranges of `grain` consecutive indices, given to `body` as (begin, end).
void parallel_ranges(std::int64_t count, std::int64_t grain,
                     FunctionRef<void(std::int64_t, std::int64_t)> body);

/// Whether this is one of the pool's own threads.
bool is_pool_thread();

/// A point at which a task may be stopped: by the user's interrupt check, or because another task has failed.
void poll_interrupt_in_task();

}  // namespace ambidex::cpu
