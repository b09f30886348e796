// How a function becomes an entry of the module's table.
#pragma once

#include "cuda/runtime/context.hpp"

namespace ambidex::cuda {

/// Adds to the message if a fault has ended the CUDA context, which makes every later call fail.
void explain_if_lost(backend::Status& status) noexcept;

template <auto Function, class... Arguments>
backend::Status entry(Arguments... arguments) noexcept {
  const DeviceScope scope;
  backend::Status status = backend::guarded<Function, Arguments...>(arguments...);
  if (status.code == backend::Status::Code::failed) explain_if_lost(status);
  return status;
}

}  // namespace ambidex::cuda
