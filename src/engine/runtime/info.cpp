#include "ambidex/device.hpp"
#include "cpu/fused/simd/kernels.hpp"
#include "cpu/linalg/openblas.hpp"
#include "cpu/runtime/cpu_backend.hpp"
#include "cpu/runtime/threads.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/gpu.hpp"
#include "engine/runtime/machine.hpp"

namespace ambidex {

Info info() {
  const engine::Lock lock;
  const backend::GpuBackend* gpu = engine::gpu();
  return {.version = AMBIDEX_VERSION,
          .cpu = cpu::processor_name(),
          .threads = cpu::thread_count(),
          .simd = std::string(cpu::simd_name(cpu::active_simd())),
          .blas = cpu::blas_description(),
          .blas_kernel = cpu::blas_kernel(),
          .gpu = gpu != nullptr ? std::optional(gpu->info) : std::nullopt,
          .no_gpu_reason = engine::no_gpu_reason(),
          .profile = engine::profile_in_use()};
}

}  // namespace ambidex
