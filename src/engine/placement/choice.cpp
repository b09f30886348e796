#include "engine/placement/choice.hpp"

#include <unistd.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.hpp"
#include "engine/placement/machine.hpp"
#include "engine/runtime/gpu.hpp"

namespace ambidex::engine {
namespace {

constexpr std::size_t most_named_operations = 12;

std::unordered_set<std::uint64_t>& compiled_programs() {
  static auto* const programs = new std::unordered_set<std::uint64_t>;
  return *programs;
}

/// A clash, or one program on two layouts, only makes a prediction too low.
std::uint64_t fingerprint(const backend::Launch& launch) {
  std::uint64_t hash = launch.reduced != 0 ? 1 : 0;
  for (const backend::Instruction& step : launch.program.code)
    hash = hash * 0x100000001b3 + (static_cast<unsigned>(step.op) << 8 | static_cast<unsigned>(step.dtype));
  return hash;
}

StartUp start_up_for(const Job& job, const Situation& situation, const GpuHistory& history) {
  const backend::GpuBackend* running = running_gpu();
  if (running == nullptr && !history.started_in_dry_run) return {true, true, true, true, true};
  const backend::GpuState state = running != nullptr ? running->state() : backend::GpuState();
  // Data that is on the GPU stays for a compilation, which the disk cache makes the last one.
  const bool compiles = job.launch != nullptr && situation.download_bytes == 0 &&
                        situation.upload_bytes > 0 && !compiled_programs().contains(fingerprint(*job.launch));
  // Work that our own kernels do never loads its library, whose start must not count against it for ever.
  if (history.kinds_placed[static_cast<std::size_t>(job.work.kind)]) return {.compilation = compiles};
  return {false, !state.blas_loaded, !state.solver_loaded, !state.fft_loaded, compiles};
}

const Buffer* exposed_target(const Job& job) {
  for (const Array& array : job.writes) {
    if (is_exposed(array)) return node_of(array).buffer.get();
  }
  return nullptr;
}

std::string list_operations(const backend::Launch& launch) {
  std::string list;
  std::size_t count = 0;
  for (const backend::Instruction& step : launch.program.code) {
    if (op_info(step.op).arity > 0 && ++count <= most_named_operations)
      list += text("{}{}", list.empty() ? "" : ", ", op_info(step.op).name);
  }
  if (count > most_named_operations) list += text(" and {} more", count - most_named_operations);
  if (launch.rounds > 0) return text("{} rounds of {}", launch.rounds, list);
  if (launch.reduced == 0) return list.empty() ? "copy" : list;
  return text("{}{}reduce by {}", list, list.empty() ? "" : ", ",
              op_info(launch.program.results.front().combine).name);
}

std::string describe_work(const Job& job) {
  if (job.launch != nullptr) {
    return text("{}: {} {}", list_operations(*job.launch), to_string(job.launch->shape),
                to_string(job.writes.front().dtype()));
  }
  const std::vector<Array>& arrays = job.reads.empty() ? job.writes : job.reads;
  std::string shapes;
  for (const Array& array : arrays) shapes += to_string(array.shape()) + ' ';
  return text("{}: {}{}", job.name, shapes, arrays.empty() ? "" : to_string(arrays.front().dtype()));
}

/// Without starting CUDA if there may be a GPU, since that would change the next choice.
bool may_have_gpu() {
  const bool has_driver = access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
  return has_driver ? gpu_is_possible() : gpu() != nullptr;
}

Choice pinned_or_placed(const Job& job, FunctionRef<Residency(const Buffer&)> find, GpuHistory& history) {
  if (job.pin == Device::gpu && exposed_target(job) == nullptr) require_gpu(job.name);
  const Profile& profile = current_profile();  // Pinned work wants its knobs too.
  if (const Buffer* target = exposed_target(job)) return {target->home(), 0};
  if (job.pin != Device::automatic) return {job.pin, 0};
  if (job.chosen) return *job.chosen;
  if (!gpu_is_possible()) return {Device::cpu, 0};
  const Choice choice = place(job.work, survey(job, find, history), profile, history.forgone_before_start);
  return choice.device == Device::gpu && gpu() == nullptr ? Choice{Device::cpu, 0} : choice;
}

}  // namespace

GpuHistory& gpu_history() {
  static GpuHistory history;
  return history;
}

Situation survey(const Job& job, FunctionRef<Residency(const Buffer&)> find, const GpuHistory& history) {
  Situation situation = {.uploads = 0, .downloads = 0};
  double result_bytes = job.promised_bytes;
  each_buffer(job, [&](const Buffer& buffer, bool written) {
    const auto [on_cpu, on_gpu, forgone_seconds] = find(buffer);
    const auto bytes = static_cast<double>(buffer.bytes());
    if (written) result_bytes += bytes;
    situation.forgone_seconds = std::max(situation.forgone_seconds, forgone_seconds);
    if (on_cpu == on_gpu) return;
    (on_cpu ? situation.upload_bytes : situation.download_bytes) += bytes;
    ++(on_cpu ? situation.uploads : situation.downloads);
  });
  // What is computed from host data alone usually goes back to the host in the end.
  if (job.wanted_on_host || (situation.upload_bytes > 0 && situation.download_bytes == 0))
    situation.return_bytes = result_bytes;
  situation.start_up = start_up_for(job, situation, history);
  return situation;
}

Choice choose(const Job& job, FunctionRef<Residency(const Buffer&)> find, GpuHistory& history) {
  const Choice choice = pinned_or_placed(job, find, history);
  if (choice.device == Device::gpu) history.kinds_placed.set(static_cast<std::size_t>(job.work.kind));
  return choice;
}

void note_gpu_run(const Job& job) {
  if (job.launch != nullptr) compiled_programs().insert(fingerprint(*job.launch));
}

Step describe(const Job& job, const Situation& situation) {
  const Forecast costs = forecast(job.work, situation, current_profile());
  return {.description = describe_work(job),
          .pinned = job.pin != Device::automatic || exposed_target(job) != nullptr,
          .cpu_seconds = costs.cpu.total(),
          .gpu_seconds = may_have_gpu() ? std::optional(costs.gpu.total()) : std::nullopt};
}

}  // namespace ambidex::engine
