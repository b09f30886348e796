// Sends each call to the core library, or on to the program's own BLAS.
#pragma once

#include "backend/blas_call.hpp"

namespace ambidex::blas {

/// Calls with fewer multiply-adds go straight on. It is 0 while calls are counted or forced.
extern double smallest_watched_call;

/// Returns whether the core did the work. Otherwise `pass_on(context)` has been called.
bool dispatch(const backend::BlasCall& call, bool is_valid, const void* caller, void (*pass_on)(const void*),
              const void* context);

/// `describe` makes a `Description`. It is not called for a small call, which so costs a few nanoseconds.
template <class Describe, class PassOn>
bool serve(double multiply_adds, const void* caller, const Describe& describe, const PassOn& pass_on) {
  if (multiply_adds < smallest_watched_call) {
    pass_on();
    return false;
  }
  auto [call, is_valid] = describe();
  call.multiply_adds = multiply_adds;
  return dispatch(
      call, is_valid, caller, [](const void* context) { (*static_cast<const PassOn*>(context))(); },
      &pass_on);
}

}  // namespace ambidex::blas
