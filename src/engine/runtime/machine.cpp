#include "engine/runtime/machine.hpp"

#include <filesystem>
#include <fstream>
#include <optional>

#include "base/notify.hpp"
#include "base/text.hpp"
#include "cpu/runtime/cpu_backend.hpp"
#include "cpu/runtime/threads.hpp"
#include "engine/placement/card.hpp"
#include "engine/placement/profile_file.hpp"
#include "engine/runtime/background.hpp"
#include "engine/runtime/gpu.hpp"

namespace ambidex::engine {
namespace {

constexpr std::uintmax_t largest_profile_bytes = 1 << 20;

struct Machine {
  bool has_read = false;
  std::optional<SavedProfile> saved;
  // What `profile` was put together for.
  int threads = 0;
  const backend::Card* card = nullptr;
  Profile profile;
};

Machine& machine() {
  static auto* const instance = new Machine;
  return *instance;
}

std::optional<SavedProfile> read_saved_profile(const std::string& path) {
  std::error_code error;
  if (path.empty() || !std::filesystem::exists(path, error)) return std::nullopt;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size > largest_profile_bytes) throw ValueError("it is some other kind of file");
  std::string json(size, ' ');
  if (!std::ifstream(path, std::ios::binary).read(json.data(), std::ssize(json)))
    throw ValueError("it cannot be read");
  return parse_profile(json);
}

/// A profile has CUDA's name for the card, which is known only once CUDA runs, so a change of card shows
/// late.
void refuse_if_foreign(const SavedProfile& saved, const backend::GpuBackend* gpu) {
  if (const std::string processor = cpu::processor_name(); saved.processor != processor)
    throw ValueError(text("it was measured on \"{}\", and this is \"{}\"", saved.processor, processor));
  if (gpu != nullptr && !saved.gpu_name.empty() && saved.gpu_name != gpu->info.name)
    throw ValueError(text("it was measured on \"{}\", and this is \"{}\"", saved.gpu_name, gpu->info.name));
}

void take_measured(Curve& curve, const Curve& measured) {
  if (!measured.points.empty()) curve = measured;
}

void take_measured(DeviceCosts& costs, const DeviceCosts& measured) {
  take_measured(costs.memory, measured.memory);
  for (std::size_t kind = 0; kind < Work::kind_count; ++kind) {
    for (const std::size_t precision : {0, 1})
      take_measured(costs.operations[kind][precision], measured.operations[kind][precision]);
  }
}

void take_measured(Profile& profile, const SavedProfile& saved, int threads) {
  const int parallel_compilations = profile.start.parallel_compilations;
  profile.start = saved.costs.start;
  profile.start.parallel_compilations = parallel_compilations;
  take_measured(profile.gpu, saved.costs.gpu);
  if (saved.threads != threads) return;
  take_measured(profile.cpu, saved.costs.cpu);
  take_measured(profile.upload, saved.costs.upload);
  take_measured(profile.download, saved.costs.download);
}

}  // namespace

const Profile& current_profile() {
  Machine& state = machine();
  const backend::Card* card = known_card();
  const int threads = cpu::thread_count();
  if (state.has_read && state.card == card && state.threads == threads) return state.profile;
  state.card = card;
  state.threads = threads;
  state.profile = estimate_profile(threads, card != nullptr ? *card : modest_card());
  state.profile.start.parallel_compilations = std::min(threads, background_threads());
  try {
    const bool is_first = !std::exchange(state.has_read, true);
    if (is_first) state.saved = read_saved_profile(settings().profile_path);
    if (!state.saved) return state.profile;
    refuse_if_foreign(*state.saved, running_gpu());
    if (is_first) settings().knobs = state.saved->knobs;
    take_measured(state.profile, *state.saved, threads);
  } catch (const ValueError& error) {
    if (std::exchange(state.saved, std::nullopt)) settings().knobs = {};
    warn(Warning::Kind::configuration,
         text("the profile {} is ignored: {}. Run \"ambidex tune\" to replace it", settings().profile_path,
              error.what()));
  }
  return state.profile;
}

std::string profile_in_use() {
  current_profile();
  return machine().saved ? settings().profile_path : "";
}

void forget_profile() { machine() = {}; }

}  // namespace ambidex::engine
