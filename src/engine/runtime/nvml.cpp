#include "engine/runtime/nvml.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "engine/placement/card.hpp"

namespace ambidex::engine {
namespace {

/// NVML's C interface, which is stable. Its header does not come with every toolkit. It is left
/// running, since a driver that nothing holds open may put the card to sleep again.
class Nvml {
 public:
  Nvml() : library_(dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE)) {
    has_started_ = library_ != nullptr && call("nvmlInit_v2");
  }

  bool has_started() const { return has_started_; }

  /// Returns whether the function exists and succeeded.
  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
    return function != nullptr && function(arguments...) == 0;
  }

  template <class... Arguments>
  std::optional<double> number(const char* name, void* device, Arguments... arguments) const {
    unsigned value = 0;
    return call(name, device, arguments..., &value) && value > 0 ? std::optional<double>(value)
                                                                 : std::nullopt;
  }

  std::string string(const char* name, void* device) const {
    std::array<char, 96> value = {};
    return call(name, device, value.data(), unsigned{value.size()}) ? value.data() : "";
  }

 private:
  void* library_;
  bool has_started_ = false;
};

/// A virtual card withholds some properties, and keeps the modest card's for those.
ListedCard describe_device(const Nvml& nvml, void* device) {
  constexpr int multiprocessor_clock = 1;
  constexpr int memory_clock = 2;
  constexpr double most_partitions = 7;
  backend::Card card = modest_card();
  card.name = nvml.string("nvmlDeviceGetName", device);
  if (int major = 0, minor = 0; nvml.call("nvmlDeviceGetCudaComputeCapability", device, &major, &minor))
    card.architecture = 10 * major + minor;
  card.float32_lanes = nvml.number("nvmlDeviceGetNumGpuCores", device).value_or(card.float32_lanes);
  if (const auto megahertz = nvml.number("nvmlDeviceGetMaxClockInfo", device, multiprocessor_clock))
    card.clock_hertz = *megahertz * 1e6;
  const auto memory_megahertz = nvml.number("nvmlDeviceGetMaxClockInfo", device, memory_clock);
  const auto bus_bits = nvml.number("nvmlDeviceGetMemoryBusWidth", device);
  if (memory_megahertz && bus_bits)
    card.memory_bytes_per_second = 2 * *memory_megahertz * 1e6 * *bus_bits / 8;
  // A partitioned card counts as its smallest partition until CUDA tells which one is ours.
  if (unsigned mode = 0, pending = 0;
      nvml.call("nvmlDeviceGetMigMode", device, &mode, &pending) && mode != 0) {
    card.float32_lanes /= most_partitions;
    card.memory_bytes_per_second /= most_partitions;
  }
  return {card, nvml.string("nvmlDeviceGetUUID", device)};
}

}  // namespace

std::optional<backend::Card> ask_driver_for_card() {
  // The second is the device of the Windows Subsystem for Linux.
  const bool has_driver = access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
  const Nvml nvml;
  unsigned count = 0;
  if (!nvml.has_started() || !nvml.call("nvmlDeviceGetCount_v2", &count))
    return has_driver ? std::optional(modest_card()) : std::nullopt;
  std::vector<ListedCard> cards;
  for (unsigned index = 0; index < count; ++index) {
    if (void* device = nullptr; nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &device))
      cards.push_back(describe_device(nvml, device));
  }
  return first_visible_card(std::move(cards), std::getenv("CUDA_VISIBLE_DEVICES"),
                            std::getenv("CUDA_DEVICE_ORDER"));
}

}  // namespace ambidex::engine
