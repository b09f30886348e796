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

namespace ambidex::engine {
namespace {

constexpr std::uintmax_t largest_profile_bytes = 1 << 20;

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

const Profile& Machine::profile(const Gpu& gpu) {
  const backend::Card* card = gpu.known_card();
  const int threads = cpu::thread_count();
  if (has_read_ && card_ == card && threads_ == threads) return profile_;
  card_ = card;
  threads_ = threads;
  profile_ = estimate_profile(threads, card != nullptr ? *card : modest_card());
  profile_.start.parallel_compilations = std::min(threads, background_threads());
  try {
    const bool is_first = !std::exchange(has_read_, true);
    if (is_first) saved_ = read_saved_profile(settings().profile_path);
    if (!saved_) return profile_;
    refuse_if_foreign(*saved_, gpu.running());
    if (is_first) settings().knobs = saved_->knobs;
    take_measured(profile_, *saved_, threads);
  } catch (const ValueError& error) {
    if (std::exchange(saved_, std::nullopt)) settings().knobs = {};
    warn(Warning::Kind::configuration,
         text("the profile {} is ignored: {}. Run \"ambidex tune\" to replace it", settings().profile_path,
              error.what()));
  }
  return profile_;
}

std::string Machine::profile_path(const Gpu& gpu) {
  profile(gpu);
  return saved_ ? settings().profile_path : "";
}

}  // namespace ambidex::engine
