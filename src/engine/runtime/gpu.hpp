// Finding and starting the CUDA module.
#pragma once

#include <string>
#include <string_view>

#include "backend/backend.hpp"

namespace ambidex::engine {

/// The GPU, which the first call starts, or null when there is none to use.
const backend::GpuBackend* gpu();

/// The GPU if it is running already. This never starts it.
const backend::GpuBackend* running_gpu();

/// False once it is known that `gpu()` gives null.
bool gpu_is_possible();

/// Why `gpu()` gave null.
std::string no_gpu_reason();

/// The GPU, or else throws DeviceError in the name of `operation`.
const backend::GpuBackend& require_gpu(std::string_view operation);

/// Puts another table in the module's place, for tests. Null brings the module back.
void substitute_gpu(const backend::GpuBackend* table);

/// Throws the exception that suits a failed status, in the name of `operation`.
void check(std::string_view operation, const backend::Status& status);

}  // namespace ambidex::engine
