// Finding and starting the CUDA module.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend/gpu.hpp"

namespace ambidex::engine {

/// A call needs one of NVIDIA's libraries, which is not installed. Work that is not pinned then uses the CPU.
struct MissingLibrary : DeviceError {
  using DeviceError::DeviceError;
};

/// The GPU, which the first call starts, or null when there is none to use.
const backend::GpuBackend* gpu();

/// The GPU if `gpu()` has given it already. A start in the background does not show here.
const backend::GpuBackend* running_gpu();

/// False once it is known that `gpu()` gives null.
bool gpu_is_possible();

/// The card, or null if there is none. The first call asks the driver, and does not start CUDA.
const backend::Card* find_card();

/// The card if `find_card` or `gpu` has told of it already.
const backend::Card* known_card();

/// Why `gpu()` gave null.
std::string no_gpu_reason();

/// The GPU, or else throws DeviceError in the name of `operation`.
const backend::GpuBackend& require_gpu(std::string_view operation);

/// Waits for a library of the running GPU. The status says why it is missing, if it is.
backend::Status load_library(backend::GpuLibrary library);

/// These begin the same work in the background, and return at once. The last needs a known card.
void find_card_ahead();
void start_gpu_ahead();
void load_library_ahead(backend::GpuLibrary library);
void compile_ahead(backend::Launch launch);

/// From now on, `fork` first copies to the host the arrays that lie only on the GPU. A program that did not
/// ask for the GPU must not lose them in its children.
void save_arrays_at_fork();

/// Where a GPU comes from. Both functions do their work once, and may be called from any thread.
struct GpuSource {
  const backend::Card* (*find_card)();
  /// On failure it returns null and points `reason` at a lasting message.
  const backend::GpuModule* (*open)(const char** reason);
};

/// These put a stand-in in the module's place: one that is running, or one that has yet to start. Null brings
/// the module back.
void substitute_gpu(const backend::GpuBackend* table);
void substitute_gpu_source(const GpuSource& source);

/// Throws the exception that suits a failed status, in the name of `operation`.
void check(std::string_view operation, const backend::Status& status);

}  // namespace ambidex::engine
