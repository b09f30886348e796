#include "engine/placement.hpp"

#include <algorithm>

#include "base/dtypes.hpp"

namespace ambidex::engine {
namespace {

// Seconds, as seen with an H100 under CUDA 13.
constexpr double cuda_start = 0.35;
constexpr double blas_start = 0.2;
constexpr double solver_start = 0.3;
constexpr double compilation = 0.05;
constexpr double launch = 6e-6;
constexpr double transfer_latency = 12e-6;
constexpr double factorisation_step = 2e-6;
// The share of the peak rate that products and factorisations reach.
constexpr double product_efficiency = 0.8;
constexpr double factorisation_efficiency = 0.4;

bool is_double(const Work& work) { return real_type(work.dtype) == DType::float64; }

double efficiency(const Work& work) {
  return work.kind == Work::Kind::factorisation ? factorisation_efficiency : product_efficiency;
}

double cpu_seconds(const Work& work, const Profile& profile) {
  double rate = profile.cpu_float32_flops * efficiency(work);
  if (work.kind == Work::Kind::elementwise) rate = profile.cpu_additions;
  if (is_double(work)) rate /= 2;
  if (work.kind == Work::Kind::indexed) rate = profile.cpu_scalar_steps;
  return std::max(work.bytes / profile.cpu_bandwidth, work.operations / rate);
}

double gpu_seconds(const Work& work, const Profile& profile) {
  double rate = (is_double(work) ? profile.gpu.float64_flops : profile.gpu.float32_flops) * efficiency(work);
  if (work.kind == Work::Kind::indexed) rate = profile.gpu.memory_bytes_per_second / 8;
  const double latency = launch + (work.serial_steps - 1) * factorisation_step;
  return latency + std::max(work.bytes / profile.gpu.memory_bytes_per_second, work.operations / rate);
}

double transfer_seconds(double bytes, const Profile& profile) {
  return bytes > 0 ? transfer_latency + bytes / profile.transfer_bandwidth : 0;
}

double start_seconds(const Work& work, const Situation& situation) {
  double seconds = situation.gpu_running ? 0 : cuda_start + compilation;
  const bool factors = work.kind == Work::Kind::factorisation;
  if ((factors || work.kind == Work::Kind::product) && !situation.gpu_state.blas_loaded)
    seconds += blas_start;
  if (factors && !situation.gpu_state.solver_loaded) seconds += solver_start;
  return seconds;
}

}  // namespace

Profile estimate_profile(int threads, const backend::GpuRates* gpu) {
  constexpr backend::GpuRates modest_gpu = {400e9, 12e12, 0.4e12};
  const double cores = threads;
  return {.cpu_bandwidth = std::min(15e9 * cores, 60e9 + 2e9 * cores),
          .cpu_additions = 25e9 * cores,
          .cpu_float32_flops = 90e9 * cores,
          .cpu_scalar_steps = 1e9 * cores,
          .transfer_bandwidth = std::min(6e9 * cores, 24e9),
          .gpu = gpu != nullptr ? *gpu : modest_gpu};
}

Choice place(const Work& work, const Situation& situation, const Profile& profile) {
  const double gpu_saving = cpu_seconds(work, profile) - gpu_seconds(work, profile);
  const double to_gpu = start_seconds(work, situation) + transfer_seconds(situation.upload_bytes, profile) +
                        transfer_seconds(situation.return_bytes, profile);
  const double to_cpu = transfer_seconds(situation.download_bytes, profile);
  const Device nearer = to_gpu < to_cpu ? Device::gpu : Device::cpu;
  const Device other = nearer == Device::gpu ? Device::cpu : Device::gpu;
  const double saving = nearer == Device::cpu ? gpu_saving : -gpu_saving;
  const double account = std::max(situation.forgone_seconds + saving, 0.0);
  if (saving > 0 && account > std::abs(to_gpu - to_cpu)) return {other, 0};
  return {nearer, account};
}

}  // namespace ambidex::engine
