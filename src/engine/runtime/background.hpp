// Threads that do slow preparations ahead of need: describing the card, starting CUDA and compiling kernels.
#pragma once

#include <functional>

namespace ambidex::engine {

/// The most tasks that run at once.
int background_threads();

/// Queues a task that only saves time. It may never run, so whoever needs its outcome must be able to do the
/// same work. It must not take the evaluation lock, and its exceptions are dropped.
void run_in_background(std::function<void()> task);

/// Drops the tasks that have not begun, and waits for the others. This happens by itself at exit, before any
/// other library tears itself down.
void finish_background_work() noexcept;

}  // namespace ambidex::engine
