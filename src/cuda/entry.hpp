// How a function becomes an entry of the module's table.
#pragma once

#include "cuda/context.hpp"

namespace ambidex::cuda {

template <auto Function, class... Arguments>
backend::Status entry(Arguments... arguments) noexcept {
  const DeviceScope scope;
  return backend::guarded<Function, Arguments...>(arguments...);
}

}  // namespace ambidex::cuda
