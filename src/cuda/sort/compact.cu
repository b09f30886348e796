#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_select.cuh>

#include "cuda/runtime/calls.hpp"
#include "cuda/sort/cub_call.cuh"

namespace ambidex::cuda {
namespace {

template <class Input, class T>
void keep_flagged(const backend::Compact& call, Input input, T* output) {
  const Scratch kept(sizeof(std::int64_t));
  call_cub("selection", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceSelect::Flagged(workspace, bytes, input, call.flags, output, kept.data<std::int64_t>(),
                                      call.size, context().stream);
  });
}

}  // namespace

void compact(const backend::Compact& call) {
  if (call.values == nullptr) {
    keep_flagged(call, thrust::counting_iterator<std::int64_t>(0), static_cast<std::int64_t*>(call.output));
    return;
  }
  visit_itemsize(itemsize(call.dtype), [&]<class T>(T) {
    keep_flagged(call, static_cast<const T*>(call.values), static_cast<T*>(call.output));
  });
}

}  // namespace ambidex::cuda
