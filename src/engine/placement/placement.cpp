#include "engine/placement/placement.hpp"

#include <algorithm>

#include "base/dtypes.hpp"

namespace ambidex::engine {
namespace {

// The least that a step takes when it waits for the one before, in cuSOLVER or in a graph, on an H100.
constexpr double serial_step_seconds = 2e-6;
// What a launch costs the program when nothing waits for its kernel.
constexpr double launch_seconds = 4e-6;
// A download empties the GPU's queue, which then takes a few launches to fill again.
constexpr double stall_seconds = 20e-6;
// A heavy step gains enough to outweigh the launches and waits of the light ones that follow it to the GPU.
constexpr double least_heavy_gain = 100e-6;
// Data moves on credit only for a heavy step that would repay the move within so many turns of a loop.
constexpr double most_turns_to_repay = 12;

double running_seconds(const Work& work, const DeviceCosts& costs) {
  const std::size_t precision = itemsize(real_type(work.dtype)) == sizeof(double) ? 1 : 0;
  return std::max(costs.memory(work.bytes + work.skipped_bytes),
                  costs.operations[static_cast<std::size_t>(work.kind)][precision](work.operations));
}

/// Each call is shared among the cores by itself.
double seconds_on_cpu(Work work, const DeviceCosts& costs) {
  const double calls = std::max(work.calls, 1.0);
  work.bytes /= calls;
  work.skipped_bytes /= calls;
  work.operations /= calls;
  return calls * running_seconds(work, costs);
}

/// Calls after the first are queued while it runs. The curves include one wait for the GPU, which queued
/// work is spared.
double seconds_on_gpu(const Work& work, const DeviceCosts& costs, bool is_queued) {
  const double steps = work.kind == Work::Kind::factorisation ? work.serial_steps : 0;
  const double spared = is_queued ? std::max(costs.memory(0) - launch_seconds, 0.0) : 0;
  return std::max(running_seconds(work, costs) - spared, std::max(steps, work.calls) * serial_step_seconds);
}

double transfer_seconds(const Curve& curve, double bytes, int count) {
  return bytes > 0 ? count * curve(bytes / count) : 0;
}

Choice stay_or_move(const Forecast& costs, double forgone_seconds) {
  const bool gpu_is_nearer = costs.is_gpu_nearer();
  const Cost& nearer = gpu_is_nearer ? costs.gpu : costs.cpu;
  const Cost& other = gpu_is_nearer ? costs.cpu : costs.gpu;
  // A loop that feeds each step with a small result from the other side pays that latency in every turn.
  const double saving = nearer.running + nearer.latency - other.running;
  const double account = std::max(forgone_seconds + saving, 0.0);
  const bool moves = saving > 0 && account > other.moving - (nearer.moving - nearer.latency);
  return {gpu_is_nearer != moves ? Device::gpu : Device::cpu, moves ? 0 : account};
}

/// The decision for a step that is free to use the GPU. What it saves or loses there goes into the ledger.
Decision weigh(const Work& work, const Situation& situation, const Forecast& costs, double wait,
               const Profile& profile, StartUp& start_up, Ledger& ledger) {
  Decision decision = {stay_or_move(costs, situation.forgone_seconds)};
  // Host data would only come back for the work whose library is still starting.
  const bool is_on_host = situation.upload_bytes > 0 && situation.download_bytes == 0;
  const double delay = std::max(wait, is_on_host ? start_up.time_left() : 0);
  const double copies = costs.gpu.moving - costs.cpu.moving;
  const double gain = costs.gain();
  // The data's account pays for copies. It does not pay for waiting, since the CPU can work meanwhile.
  const double net_gain = gain - (copies > 0 ? std::max(copies - situation.forgone_seconds, 0.0) : copies);
  const bool may_borrow = gain > least_heavy_gain && gain * most_turns_to_repay > copies &&
                          net_gain <= delay && !situation.is_final;
  if (may_borrow && ledger.borrow(delay - net_gain)) {
    decision = {{Device::gpu, 0}, false, start_up.begin(situation.needs, profile.start)};
  } else if (delay > 0) {
    const double saving = decision.choice.device == Device::gpu ? net_gain : 0;
    if (decision.choice.device == Device::gpu && saving <= delay)
      decision.choice = {Device::cpu, std::max(situation.forgone_seconds + gain, 0.0)};
    // Work on data that is heading for the GPU will follow it there, so its kernel is wanted too.
    // Host data would wait for cuFFT's long start, though, so that needs a transform that gains by itself.
    const bool is_heading_there = (saving > 0 || decision.choice.forgone_seconds > 0) &&
                                  (gain > 0 || work.kind != Work::Kind::transform);
    if (decision.choice.device == Device::gpu ||
        (is_heading_there && start_up.repays_start(std::max(saving, 0.0))))
      decision.to_begin = start_up.begin(situation.needs, profile.start);
  }
  // The bytes of a copy are no loss, since an account has paid for them, but its latency is.
  if (decision.choice.device == Device::cpu) {
    ledger.enter(-costs.cpu.latency);
  } else if (!may_borrow) {
    ledger.enter(std::min(gain - costs.gpu.latency, std::max(gain - copies, 0.0)));
  }
  return decision;
}

}  // namespace

Forecast forecast(const Work& work, const Situation& situation, const Profile& profile) {
  // Keeping the queue full is no reason to use cuFFT, which may take a tenth of a second over each new size.
  const bool queue_counts = work.kind != Work::Kind::transform;
  const double stall = situation.download_bytes > 0 && queue_counts ? stall_seconds : 0;
  const auto latency = [](const Curve& curve, double bytes, int count) {
    return bytes > 0 ? count * curve(0) : 0;
  };
  return {{transfer_seconds(profile.download, situation.download_bytes, situation.downloads) + stall,
           latency(profile.download, situation.download_bytes, situation.downloads) + stall,
           seconds_on_cpu(work, profile.cpu)},
          {transfer_seconds(profile.upload, situation.upload_bytes, situation.uploads) +
               transfer_seconds(profile.download, situation.return_bytes, 1),
           latency(profile.upload, situation.upload_bytes, situation.uploads),
           seconds_on_gpu(work, profile.gpu, situation.is_queued && queue_counts)}};
}

double read_latency(const Profile& profile) { return profile.download(0) + stall_seconds; }

Decision place(const Work& work, const Situation& situation, const Profile& profile, StartUp& start_up,
               Ledger& ledger) {
  const Forecast costs = forecast(work, situation, profile);
  const double wait = start_up.wait_for(situation.needs, profile.start);
  Decision decision = {};
  if (costs.gain() <= least_heavy_gain && ledger.bars(costs.cpu.moving)) {
    ledger.forgo(costs.gain(), costs.cpu.moving);
    decision.choice = {Device::cpu, costs.is_gpu_nearer() ? 0 : situation.forgone_seconds};
  } else {
    decision = weigh(work, situation, costs, wait, profile, start_up, ledger);
  }
  decision.overlaps_start = decision.choice.device == Device::cpu && start_up.time_left() > 0;
  start_up.advance(decision.choice.device == Device::gpu ? wait + costs.gpu.total() : costs.cpu.total());
  return decision;
}

}  // namespace ambidex::engine
