#include "engine/runtime/choice.hpp"

#include <algorithm>
#include <limits>

#include "base/notify.hpp"
#include "base/text.hpp"

namespace ambidex::engine {
namespace {

constexpr std::size_t most_named_operations = 12;
// Fetching this much takes under a hundredth of the time of a compilation.
constexpr double most_bytes_fetched_to_spare_a_wait = 4 << 20;
constexpr Choice stay_on_cpu = {Device::cpu, 0};

constexpr std::array<std::pair<Component, backend::GpuLibrary>, 3> libraries = {
    {{Component::blas, backend::GpuLibrary::blas},
     {Component::solver, backend::GpuLibrary::solver},
     {Component::fft, backend::GpuLibrary::fft}}};

Needs kernel_needs(const Kernel& kernel) {
  return {.components = {}, .program = kernel.fingerprint, .kernels = 1};
}

Needs kernel_needs(const Job& job) {
  if (job.kernel != nullptr) return kernel_needs(*job.kernel);
  if (job.kernels_to_compile == 0) return {};
  return {.components = {},
          .program = std::hash<std::string_view>()(job.name) + static_cast<unsigned>(job.work.dtype),
          .kernels = job.kernels_to_compile};
}

/// Notes what the program has started by itself, through a pin for instance. A library that the model has
/// begun is not looked at, since how far it has come depends on the clock.
void catch_up(StartUp& start_up, const Gpu& gpu, const Needs& needs) {
  if (gpu.running() == nullptr) return;
  Needs ready;
  ready.add(Component::cuda);
  for (const auto& [component, library] : libraries) {
    if (needs.has(component) && !start_up.has_begun(component) && gpu.running()->state().has_loaded(library))
      ready.add(component);
  }
  start_up.note_ready(ready);
}

/// Gives each stream an address with the alignment that it will have on the GPU, on which its kernel depends.
backend::Launch with_placeholder_addresses(backend::Launch launch) {
  constexpr std::uintptr_t buffer_distance = std::uintptr_t{1} << 48;
  std::uintptr_t buffer = 0;
  for (std::vector<backend::Stream>* streams : {&launch.inputs, &launch.outputs}) {
    for (backend::Stream& stream : *streams) {
      const std::uintptr_t offset = static_cast<std::uintptr_t>(stream.origin) * itemsize(stream.dtype);
      if (stream.data != nullptr) stream.data = reinterpret_cast<void*>((buffer += buffer_distance) + offset);
    }
  }
  return launch;
}

void begin_in_background(Gpu& gpu, const Needs& needs, const Job& job) {
  if (needs.has(Component::cuda)) gpu.start_ahead();
  for (const auto& [component, library] : libraries) {
    if (needs.has(component)) gpu.load_ahead(library);
  }
  if (needs.kernels > 0 && job.launch != nullptr) gpu.compile_ahead(with_placeholder_addresses(*job.launch));
}

/// Returns false if CUDA or a library turns out to be missing.
bool wait_until_ready(Runtime& runtime, const Needs& needs, Work::Kind kind) {
  if (!runtime.history.was_chosen)
    host_queue::run();  // The model has counted on this work to overlap the start.
  if (runtime.gpu().start() == nullptr) return false;
  for (const auto& [component, library] : libraries) {
    if (!needs.has(component) || runtime.history.confirmed[static_cast<std::size_t>(component)]) continue;
    const backend::Status status = runtime.gpu().load(library);
    if (status.code == backend::Status::Code::unavailable)
      refuse_for_missing_library(runtime, kind, status.message);
    if (!status.ok()) return false;
    runtime.history.confirmed.set(static_cast<std::size_t>(component));
  }
  return runtime.history.was_chosen = true;
}

/// Whether the GPU is a candidate. The card is asked for only once the work so far could justify it.
bool is_gpu_in_view(Runtime& runtime, const Job& job, GpuHistory& history) {
  Gpu& gpu = runtime.gpu();
  if (!gpu.is_possible() || history.kinds_refused[static_cast<std::size_t>(job.work.kind)]) return false;
  if (history.start_up.knows_card() || gpu.running() != nullptr) return true;
  const StartUp::Inquiry inquiry =
      history.start_up.inquire_about_card(forecast(job.work, {}, runtime.profile()).cpu.running);
  if (inquiry == StartUp::Inquiry::begin && gpu.known_card() == nullptr) gpu.find_card_ahead();
  if (inquiry != StartUp::Inquiry::wait) return false;
  host_queue::run();  // While the driver answers.
  return gpu.find_card() != nullptr;
}

Decision decide(Runtime& runtime, const Job& job, const Situation& situation, GpuHistory& history) {
  catch_up(history.start_up, runtime.gpu(), situation.needs);
  return place(job.work, situation, runtime.profile(), history.start_up, history.ledger);
}

const Buffer* exposed_target(const Job& job) {
  for (const Array& array : job.writes) {
    if (is_exposed(array)) return node_of(array).buffer.get();
  }
  return nullptr;
}

/// The choice, if it is not placement's to make.
std::optional<Choice> forced_choice(Runtime& runtime, const Job& job) {
  const Buffer* target = exposed_target(job);
  if (job.pin == Device::gpu && target == nullptr) runtime.gpu().require(job.name);
  runtime.profile();  // Pinned work wants its knobs too.
  if (target != nullptr) return Choice{target->home(), 0};
  return job.pin != Device::automatic ? Choice{job.pin, 0} : job.chosen;
}

Choice noted(const Choice& choice, const Job& job, GpuHistory& history) {
  if (choice.device == Device::gpu) {
    history.start_up.note_ready(kernel_needs(job));
    history.has_queued_work = true;
  }
  return choice;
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
  if (job.kernel != nullptr)
    return text("{}: {} {}", list_operations(*job.launch), to_string(job.kernel->shape),
                to_string(job.writes.front().dtype()));
  const std::vector<Array>& arrays = job.reads.empty() ? job.writes : job.reads;
  std::string shapes;
  for (const Array& array : arrays) shapes += to_string(array.shape()) + ' ';
  return text("{}: {}{}", job.name, shapes, arrays.empty() ? "" : to_string(arrays.front().dtype()));
}

}  // namespace

Residency residency_of(const Buffer& buffer) {
  return {static_cast<double>(buffer.bytes()), buffer.is_on(Device::cpu), buffer.is_on(Device::gpu),
          buffer.is_exposed() ? 0 : buffer.forgone_seconds};
}

Situation survey(const Job& job, const GpuHistory& history, Residencies each_residency) {
  Situation situation = {.uploads = 0, .downloads = 0};
  situation.is_final = job.wanted_on_host;
  double result_bytes = job.promised_bytes;
  double least_on_gpu = std::numeric_limits<double>::infinity();
  each_residency([&](const Residency& buffer, bool written) {
    if (written) result_bytes += buffer.bytes;
    situation.forgone_seconds = std::max(situation.forgone_seconds, buffer.forgone_seconds);
    if (buffer.on_cpu == buffer.on_gpu) return;
    if (buffer.on_gpu) least_on_gpu = std::min(least_on_gpu, buffer.forgone_seconds);
    (buffer.on_cpu ? situation.upload_bytes : situation.download_bytes) += buffer.bytes;
    ++(buffer.on_cpu ? situation.uploads : situation.downloads);
  });
  situation.is_queued = history.has_queued_work && situation.download_bytes > 0 && !job.wanted_on_host;
  // Small work that is fed with fresh results from the GPU would have to fetch each of them.
  if (situation.download_bytes > situation.upload_bytes) situation.forgone_seconds = least_on_gpu;
  // What is computed from host data alone usually goes back to the host in the end.
  if (job.wanted_on_host || (situation.upload_bytes > 0 && situation.download_bytes == 0))
    situation.return_bytes = result_bytes;
  // More data than that waits on the GPU for a compilation, which the disk cache makes the last one.
  if (situation.download_bytes <= most_bytes_fetched_to_spare_a_wait) situation.needs = kernel_needs(job);
  situation.needs.components = needs_of(job.work.kind).components;
  return situation;
}

Situation survey(const Job& job, const GpuHistory& history) {
  return survey(job, history, [&](FunctionRef<void(const Residency&, bool)> visit) {
    each_buffer(job, [&](const Buffer& buffer, bool written) { visit(residency_of(buffer), written); });
  });
}

Choice foresee_choice(Runtime& runtime, const Job& job, const Situation& situation, GpuHistory& history) {
  if (const std::optional<Choice> forced = forced_choice(runtime, job)) return noted(*forced, job, history);
  if (!is_gpu_in_view(runtime, job, history)) return stay_on_cpu;
  return noted(decide(runtime, job, situation, history).choice, job, history);
}

Choice choose(Runtime& runtime, const Job& job) {
  GpuHistory& history = runtime.history;
  if (const std::optional<Choice> forced = forced_choice(runtime, job)) return noted(*forced, job, history);
  if (!is_gpu_in_view(runtime, job, history)) return stay_on_cpu;
  const Situation situation = survey(job, history);
  const auto [choice, overlaps_start, to_begin] = decide(runtime, job, situation, history);
  history.overlaps_start = overlaps_start;
  begin_in_background(runtime.gpu(), to_begin, job);
  if (choice.device == Device::gpu && !wait_until_ready(runtime, situation.needs, job.work.kind))
    return stay_on_cpu;
  return noted(choice, job, history);
}

void compile_ahead(Runtime& runtime, const Kernel& kernel, const backend::Launch& launch) {
  if (launch.rounds == 0 &&
      runtime.history.start_up.begin(kernel_needs(kernel), runtime.profile().start).kernels > 0)
    runtime.gpu().compile_ahead(with_placeholder_addresses(launch));
}

void refuse_for_missing_library(Runtime& runtime, Work::Kind kind, std::string_view reason) {
  std::bitset<Work::kind_count>& refused = runtime.history.kinds_refused;
  const bool is_first = refused.none();
  refused.set(static_cast<std::size_t>(kind));
  if (is_first)
    warn(Warning::Kind::configuration,
         text("work that needs a missing GPU library runs on the CPU: {}", reason));
}

Step describe(Runtime& runtime, const Job& job, const Situation& situation, const GpuHistory& history) {
  const bool has_gpu = runtime.gpu().find_card() != nullptr;
  const Profile& profile = runtime.profile();
  const Forecast costs = forecast(job.work, situation, profile);
  StartUp start_up = history.start_up;
  catch_up(start_up, runtime.gpu(), situation.needs);
  const double gpu_seconds = start_up.wait_for(situation.needs, profile.start) + costs.gpu.total();
  return {.description = describe_work(job),
          .pinned = job.pin != Device::automatic || exposed_target(job) != nullptr,
          .cpu_seconds = costs.cpu.total(),
          .gpu_seconds = has_gpu ? std::optional(gpu_seconds) : std::nullopt};
}

}  // namespace ambidex::engine
