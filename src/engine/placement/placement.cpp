#include "engine/placement/placement.hpp"

#include <algorithm>

#include "base/dtypes.hpp"

namespace ambidex::engine {
namespace {

// The least that cuSOLVER takes for a step that waits for the one before, on an H100.
constexpr double serial_step_seconds = 2e-6;

double running_seconds(const Work& work, const DeviceCosts& costs) {
  const std::size_t precision = itemsize(real_type(work.dtype)) == sizeof(double) ? 1 : 0;
  return std::max(costs.memory(work.bytes),
                  costs.operations[static_cast<std::size_t>(work.kind)][precision](work.operations));
}

double transfer_seconds(const Curve& curve, double bytes, int count) {
  return bytes > 0 ? count * curve(bytes / count) : 0;
}

double start_seconds(const Work& work, const StartUp& start_up, const StartCosts& costs) {
  using Kind = Work::Kind;
  const bool needs_solver = work.kind == Kind::factorisation;
  const bool needs_blas = needs_solver || work.kind == Kind::product || work.kind == Kind::inverse;
  return (start_up.cuda ? costs.cuda : 0) + (start_up.blas && needs_blas ? costs.blas : 0) +
         (start_up.solver && needs_solver ? costs.solver : 0) +
         (start_up.fft && work.kind == Kind::transform ? costs.fft : 0) +
         (start_up.compilation ? costs.compilation : 0);
}

Choice stay_or_move(const Forecast& costs, double forgone_seconds) {
  const bool gpu_is_nearer = costs.gpu.moving < costs.cpu.moving;
  const Cost& nearer = gpu_is_nearer ? costs.gpu : costs.cpu;
  const Cost& other = gpu_is_nearer ? costs.cpu : costs.gpu;
  const double saving = nearer.running - other.running;
  const double account = std::max(forgone_seconds + saving, 0.0);
  const bool moves = saving > 0 && account > other.moving - nearer.moving;
  return {gpu_is_nearer != moves ? Device::gpu : Device::cpu, moves ? 0 : account};
}

}  // namespace

Forecast forecast(const Work& work, const Situation& situation, const Profile& profile) {
  const double chain = work.kind == Work::Kind::factorisation ? work.serial_steps * serial_step_seconds : 0;
  return {{transfer_seconds(profile.download, situation.download_bytes, situation.downloads),
           running_seconds(work, profile.cpu)},
          {start_seconds(work, situation.start_up, profile.start) +
               transfer_seconds(profile.upload, situation.upload_bytes, situation.uploads) +
               transfer_seconds(profile.download, situation.return_bytes, 1),
           std::max(running_seconds(work, profile.gpu), chain)}};
}

Choice place(const Work& work, const Situation& situation, const Profile& profile,
             double& forgone_before_start) {
  const Forecast costs = forecast(work, situation, profile);
  const Choice choice = stay_or_move(costs, situation.forgone_seconds);
  const double start = start_seconds(work, situation.start_up, profile.start);
  if (choice.device == Device::gpu || start == 0) return choice;
  const double saving = costs.cpu.total() - (costs.gpu.total() - start);
  if (saving <= 0) return choice;
  forgone_before_start += saving;
  if (forgone_before_start <= start) return choice;
  forgone_before_start = 0;
  return {Device::gpu, 0};
}

}  // namespace ambidex::engine
