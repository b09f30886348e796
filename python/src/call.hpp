// Calling the library from Python without a deadlock.
//
// The library's evaluation lock is held while Python code runs: signal handlers, warning filters and the
// owners of borrowed memory. So a thread may wait for that lock only without the GIL, or when no other call
// is under way. Small work uses the second case, because getting the GIL back from a busy thread takes
// milliseconds.
#pragma once

#include <nanobind/nanobind.h>

#include "ambidex/ambidex.hpp"

namespace ambidex::python {

namespace nb = nanobind;

/// Work on no more elements than this keeps the GIL.
inline constexpr std::int64_t small_size = 1024;

/// Marks a call to the library, and releases the GIL for it unless it is small or no other thread could take
/// it. Make it with the GIL held.
class [[nodiscard]] Call {
 public:
  explicit Call(bool small = false);
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

 private:
  PyThreadState* released_ = nullptr;
};

/// Whether a Call would first wait for another thread's `fork`. A thread must hold no lock while it does, or
/// the child would inherit that lock.
bool must_wait_for_fork();

/// A number that differs between a process and its forked child.
unsigned fork_generation();

/// Lets other threads run for a moment.
void yield_gil();

/// Lets Ctrl-C stop long work, and makes `fork` wait for the calls that are under way.
void install_call_hooks();

}  // namespace ambidex::python
