// Running a job: placing it, bringing its arrays there, and making the call.
#pragma once

#include "engine/runtime/job.hpp"

namespace ambidex::engine {

struct Runtime;

/// When GPU memory runs out, it empties caches, evicts other arrays and tries again, and then uses the CPU
/// unless the GPU was pinned. Returns where the call ran, or nothing if it declined. Throws if it failed. It
/// needs the evaluation lock.
std::optional<Device> execute(Runtime& runtime, const Job& job,
                              FunctionRef<backend::Status(const Site&)> call);

// The rest are for operations, and take the lock themselves.

/// Runs a primitive that cannot wait, because its errors or the size of its result must be known at the call.
/// It may have any number of inputs and results. Returns false if the call declined.
bool execute(const Job& job, FunctionRef<backend::Status(const Site&)> call);

/// The device that `execute` would choose, for an algorithm that then pins all its steps to it.
Choice choose_device(const Job& job);

/// Runs an algorithm of many steps, pinned to the one device that suits `job`, so that its data travels once
/// at most. If the GPU runs out of memory or lacks a library, and was not pinned, the algorithm runs again on
/// the CPU.
void run_as_one(const Job& job, FunctionRef<void()> algorithm);

/// Gives a data array a copy on `side`.
void bring(std::string_view operation, const Array& array, Device side);

/// Waits for the GPU's queued work, if it is running, and tells placement that the program has waited.
void wait_for_gpu(std::string_view operation);

/// The GPU, which the first call starts, or null when there is none to use.
const backend::GpuBackend* start_gpu();

/// The GPU, or else throws DeviceError in the name of `operation`.
const backend::GpuBackend& require_gpu(std::string_view operation);

}  // namespace ambidex::engine
