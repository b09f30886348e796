#include "cuda/runtime/entry.hpp"

#include <chrono>
#include <thread>

namespace ambidex::cuda {

void explain_if_lost(backend::Status& status) noexcept try {
  const cudaError_t lasting = cudaStreamQuery(context().stream);
  cudaGetLastError();
  // Another thread is ending the process, which an error on this one would turn into an abort.
  if (lasting == cudaErrorCudartUnloading) std::this_thread::sleep_for(std::chrono::seconds(10));
  if (lasting == cudaSuccess || lasting == cudaErrorNotReady) return;
  status.message +=
      ". The CUDA context is lost, and with it the arrays that lay only on the GPU. Work pinned to the CPU "
      "goes on; "
      "restart the program to use the GPU again";
} catch (const std::bad_alloc&) {
  // The first part of the message stands.
}

}  // namespace ambidex::cuda
