#include "call.hpp"

#include <unistd.h>

#include <atomic>

namespace ambidex::python {
namespace {

// The GIL guards these three.
int calls_under_way = 0;
unsigned long forking_thread = 0;
unsigned forks_survived = 0;

thread_local int own_calls = 0;
std::atomic<unsigned long> main_thread = 0;

void retake_gil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // Python is shutting down, and ends a daemon thread by unwinding it, which C++ would turn into an abort.
    for (;;) pause();
  }
}

bool has_other_threads() {
  PyThreadState* first = PyInterpreterState_ThreadHead(PyInterpreterState_Get());
  return PyThreadState_Next(first) != nullptr;
}

/// Only the main thread handles signals. The handler's exception stays set while Interrupted travels up.
bool signal_raised() {
  if (own_calls == 0 || PyThread_get_thread_ident() != main_thread) return false;
  const nb::gil_scoped_acquire gil;
  return PyErr_CheckSignals() != 0;
}

void wait_for_other_fork() {
  while (must_wait_for_fork()) yield_gil();
}

/// `fork` waits for the evaluation lock with the GIL held, so no other thread may be in the library by then.
void before_fork() {
  wait_for_other_fork();
  forking_thread = PyThread_get_thread_ident();
  while (own_calls == 0 && calls_under_way > 0) yield_gil();
}

}  // namespace

Call::Call(bool small) {
  wait_for_other_fork();
  const bool alone = calls_under_way == 0;
  ++calls_under_way;
  ++own_calls;
  if ((!small || !alone) && has_other_threads()) released_ = PyEval_SaveThread();
}

Call::~Call() {
  if (released_ != nullptr) retake_gil(released_);
  --own_calls;
  --calls_under_way;
}

bool must_wait_for_fork() {
  return forking_thread != 0 && own_calls == 0 && forking_thread != PyThread_get_thread_ident();
}

unsigned fork_generation() { return forks_survived; }

void yield_gil() {
  PyThreadState* state = PyEval_SaveThread();
  usleep(50);
  retake_gil(state);
}

void install_call_hooks() {
  main_thread =
      nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  set_interrupt_check(signal_raised);
  const auto in_parent = [] { forking_thread = 0; };
  const auto in_child = [] {
    forking_thread = 0;
    ++forks_survived;
    calls_under_way = own_calls;
    main_thread = PyThread_get_thread_ident();
  };
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(before_fork),
      nb::arg("after_in_parent") = nb::cpp_function(in_parent),
      nb::arg("after_in_child") = nb::cpp_function(in_child));
}

}  // namespace ambidex::python
