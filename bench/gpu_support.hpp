// For the peers that call CUDA directly.
#pragma once

#include <stdexcept>
#include <string>

#include "ambidex/ambidex.hpp"

namespace bench {

inline void check(int status) {
  if (status != 0) throw std::runtime_error("a CUDA call failed with status " + std::to_string(status));
}

/// The array's first element, on the GPU.
template <class T = void>
const T* elements(const ambidex::Array& array) {
  return static_cast<const T*>(ambidex::inspect(array, ambidex::Device::gpu).data);
}

}  // namespace bench
