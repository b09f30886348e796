// Finding and starting the CUDA module.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "backend/gpu.hpp"

namespace ambidex::engine {

/// A call needs one of NVIDIA's libraries, which is not installed. Work that is not pinned then uses the CPU.
struct MissingLibrary : DeviceError {
  using DeviceError::DeviceError;
};

/// Throws the exception that suits a failed status, in the name of `operation`.
void check(std::string_view operation, const backend::Status& status);

/// Where a GPU comes from. Both functions do their work once, and may be called from any thread.
struct GpuSource {
  const backend::Card* (*find_card)();
  /// On failure it returns null and points `reason` at a lasting message.
  const backend::GpuModule* (*open)(const char** reason);
};

/// The driver, and the module beside this library.
extern const GpuSource cuda_source;

/// A GPU, from before anything is known of it until it runs. Every method needs the evaluation lock.
class Gpu {
 public:
  explicit Gpu(const GpuSource& source) : source_(source) {}
  /// A stand-in that is running already.
  explicit Gpu(const backend::GpuBackend& table) : has_tried_(true), table_(&table) {}

  /// The GPU, which the first call starts, or null when there is none to use.
  const backend::GpuBackend* start();
  /// The same, but it throws DeviceError in the name of `operation` rather than give null.
  const backend::GpuBackend& require(std::string_view operation);
  bool has_tried() const { return has_tried_; }
  /// The GPU if `start` has given it already. A start in the background does not show here.
  const backend::GpuBackend* running() const { return table_; }
  /// False once it is known that `start` gives null.
  bool is_possible() const { return has_tried_ ? table_ != nullptr : !card_ || *card_ != nullptr; }
  /// Why `start` gave null.
  const std::string& reason() const { return reason_; }

  /// The card, or null if there is none. The first call asks the driver, and does not start CUDA.
  const backend::Card* find_card();
  /// The card if `find_card` or `start` has told of it already.
  const backend::Card* known_card() const;

  /// Waits for a library of the running GPU. The status says why it is missing, if it is.
  backend::Status load(backend::GpuLibrary library);
  /// The time that `start` and `load` have taken.
  double waited_seconds() const { return waited_seconds_; }

  /// These begin the same work in the background, and return at once. The last needs a known card.
  void find_card_ahead() const;
  void start_ahead();
  void load_ahead(backend::GpuLibrary library);
  void compile_ahead(backend::Launch launch);

  /// To be called in a forked child, which cannot use a GPU that its parent has started.
  void note_fork();

 private:
  const backend::GpuModule* open(const char** reason);
  void with_module_ahead(std::function<void(const backend::GpuModule&)> task);

  // Background tasks use only these two.
  const GpuSource source_ = {};
  std::atomic<const backend::GpuModule*> module_ = nullptr;

  std::optional<const backend::Card*> card_;
  bool has_tried_ = false;
  const backend::GpuBackend* table_ = nullptr;
  std::string reason_;
  double waited_seconds_ = 0;
};

}  // namespace ambidex::engine
