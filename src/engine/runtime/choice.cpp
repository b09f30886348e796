#include "engine/runtime/choice.hpp"

#include <algorithm>

#include "base/notify.hpp"
#include "base/text.hpp"
#include "engine/runtime/gpu.hpp"
#include "engine/runtime/machine.hpp"

namespace ambidex::engine {
namespace {

constexpr std::size_t most_named_operations = 12;

constexpr std::array<std::pair<Component, backend::GpuLibrary>, 3> libraries = {
    {{Component::blas, backend::GpuLibrary::blas},
     {Component::solver, backend::GpuLibrary::solver},
     {Component::fft, backend::GpuLibrary::fft}}};

/// A clash, or one program on two layouts, only makes a prediction too low.
std::uint64_t fingerprint(const Job& job) {
  std::uint64_t hash = 0;
  const auto mix = [&](std::uint64_t value) { hash = hash * 0x100000001b3 + value; };
  if (job.launch == nullptr) {
    mix(std::hash<std::string_view>()(job.name));
    mix(static_cast<unsigned>(job.work.dtype));
    return hash;
  }
  mix(job.launch->reduced + 1);
  for (const backend::Instruction& step : job.launch->program.code)
    mix(static_cast<unsigned>(step.op) << 24 | static_cast<unsigned>(step.dtype) << 16 | step.operands[0]);
  return hash;
}

Needs kernel_needs(const Job& job) {
  return {.program = fingerprint(job), .kernels = job.launch != nullptr ? 1 : job.kernels_to_compile};
}

/// Notes what the program has started by itself, through a pin for instance. A library that the model has
/// begun is not looked at, since how far it has come depends on the clock.
void catch_up(StartUp& start_up, const Needs& needs) {
  const backend::GpuBackend* running = running_gpu();
  if (running == nullptr) return;
  Needs ready;
  ready.add(Component::cuda);
  for (const auto& [component, library] : libraries) {
    if (needs.has(component) && !start_up.has_begun(component) && running->state().has_loaded(library))
      ready.add(component);
  }
  start_up.note_ready(ready);
}

void begin_in_background(const Needs& needs, const Job& job) {
  if (needs.has(Component::cuda)) start_gpu_ahead();
  for (const auto& [component, library] : libraries) {
    if (needs.has(component)) load_library_ahead(library);
  }
  if (needs.kernels == 0 || job.launch == nullptr) return;
  backend::Launch launch = *job.launch;
  backend::simplify(launch);
  compile_ahead(std::move(launch));
}

/// Returns false if CUDA or a library turns out to be missing.
bool wait_until_ready(const Needs& needs, const Job& job, GpuHistory& history) {
  if (gpu() == nullptr) return false;
  for (const auto& [component, library] : libraries) {
    if (!needs.has(component) || history.confirmed[static_cast<std::size_t>(component)]) continue;
    const backend::Status status = load_library(library);
    if (status.code == backend::Status::Code::unavailable)
      refuse_for_missing_library(job.work.kind, status.message);
    if (!status.ok()) return false;
    history.confirmed.set(static_cast<std::size_t>(component));
  }
  save_arrays_at_fork();
  return true;
}

/// Whether the card is known, and exists. It is asked for only once the work so far could justify a GPU.
bool is_card_in_view(const Job& job, GpuHistory& history) {
  if (history.start_up.knows_card() || running_gpu() != nullptr) return true;
  const StartUp::Inquiry inquiry =
      history.start_up.inquire_about_card(forecast(job.work, {}, current_profile()).cpu.running);
  if (inquiry == StartUp::Inquiry::begin && !history.is_dry_run) find_card_ahead();
  return inquiry == StartUp::Inquiry::wait && find_card() != nullptr;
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

Choice placed(const Job& job, FunctionRef<Residency(const Buffer&)> find, GpuHistory& history) {
  constexpr Choice on_cpu = {Device::cpu, 0};
  if (!gpu_is_possible() || history.kinds_refused[static_cast<std::size_t>(job.work.kind)] ||
      !is_card_in_view(job, history))
    return on_cpu;
  const Situation situation = survey(job, find);
  catch_up(history.start_up, situation.needs);
  const auto [choice, to_begin] = place(job.work, situation, current_profile(), history.start_up);
  if (history.is_dry_run) return choice;
  begin_in_background(to_begin, job);
  return choice.device == Device::cpu || wait_until_ready(situation.needs, job, history) ? choice : on_cpu;
}

Choice pinned_or_placed(const Job& job, FunctionRef<Residency(const Buffer&)> find, GpuHistory& history) {
  if (job.pin == Device::gpu && exposed_target(job) == nullptr) require_gpu(job.name);
  current_profile();  // Pinned work wants its knobs too.
  if (const Buffer* target = exposed_target(job)) return {target->home(), 0};
  if (job.pin != Device::automatic) return {job.pin, 0};
  return job.chosen ? *job.chosen : placed(job, find, history);
}

}  // namespace

GpuHistory& gpu_history() {
  static GpuHistory history;
  return history;
}

Situation survey(const Job& job, FunctionRef<Residency(const Buffer&)> find) {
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
  // Data that is on the GPU stays there for a compilation, which the disk cache makes the last one.
  if (situation.download_bytes == 0) situation.needs = kernel_needs(job);
  situation.needs.components = needs_of(job.work.kind).components;
  return situation;
}

Choice choose(const Job& job, FunctionRef<Residency(const Buffer&)> find, GpuHistory& history) {
  const Choice choice = pinned_or_placed(job, find, history);
  if (choice.device == Device::gpu) history.start_up.note_ready(kernel_needs(job));
  return choice;
}

void refuse_for_missing_library(Work::Kind kind, std::string_view reason) {
  std::bitset<Work::kind_count>& refused = gpu_history().kinds_refused;
  const bool is_first = refused.none();
  refused.set(static_cast<std::size_t>(kind));
  if (is_first)
    warn(Warning::Kind::configuration,
         text("work that needs a missing GPU library runs on the CPU: {}", reason));
}

Step describe(const Job& job, const Situation& situation, const GpuHistory& history) {
  const bool has_gpu = gpu_is_possible() && find_card() != nullptr;
  const Profile& profile = current_profile();
  const Forecast costs = forecast(job.work, situation, profile);
  StartUp start_up = history.start_up;
  catch_up(start_up, situation.needs);
  return {.description = describe_work(job),
          .pinned = job.pin != Device::automatic || exposed_target(job) != nullptr,
          .cpu_seconds = costs.cpu.total(),
          .gpu_seconds =
              has_gpu ? std::optional(start_up.wait_for(situation.needs, profile.start) + costs.gpu.total())
                      : std::nullopt};
}

}  // namespace ambidex::engine
