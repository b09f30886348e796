#include "ambidex/device.hpp"
#include "cpu/fused/simd/kernels.hpp"
#include "cpu/linalg/openblas.hpp"
#include "cpu/runtime/cpu_backend.hpp"
#include "cpu/runtime/threads.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/execute.hpp"
#include "engine/runtime/runtime.hpp"

namespace ambidex {

Info info() {
  const engine::Lock lock;
  const backend::GpuBackend* gpu = engine::start_gpu();
  engine::Runtime& state = engine::runtime();
  return {.version = AMBIDEX_VERSION,
          .cpu = cpu::processor_name(),
          .threads = cpu::thread_count(),
          .simd = std::string(cpu::simd_name(cpu::active_simd())),
          .blas = cpu::blas_description(),
          .blas_kernel = cpu::blas_kernel(),
          .gpu = gpu != nullptr ? std::optional(gpu->info) : std::nullopt,
          .no_gpu_reason = state.gpu().reason(),
          .profile = state.machine.profile_path(state.gpu())};
}

}  // namespace ambidex
