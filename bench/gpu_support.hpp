// For the peers that call CUDA directly.
#pragma once

#include "ambidex/ambidex.hpp"
#include "cuda_status.hpp"

namespace bench {

/// The array's first element, on the GPU.
template <class T = void>
const T* elements(const ambidex::Array& array) {
  return static_cast<const T*>(ambidex::inspect(array, ambidex::Device::gpu).data);
}

}  // namespace bench
