// Running one call on a back end. This is the one place that allocates and copies.
#pragma once

#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "engine/graph/node.hpp"
#include "engine/placement/placement.hpp"

namespace ambidex::engine {

/// The device that a job was given, on which all its arrays now lie.
struct Site {
  Device device;
  const backend::Backend& backend;

  template <class T = void>
  T* address(const Array& array) const {
    return static_cast<T*>(static_cast<void*>(node_of(array).address(device)));
  }
  backend::View view(const Array& array) const {
    return {address(array), array.dtype(), array.shape(), node_of(array).layout.strides};
  }
};

/// All its arrays are data, and none is empty.
struct Job {
  std::string_view name;  ///< For error messages.
  Work work;
  std::vector<Array> reads;
  /// Blank arrays to fill, and arrays to change that no other array can see.
  std::vector<Array> writes;
  Device pin = current_device();
  bool wanted_on_host = false;
  std::optional<Choice> chosen = std::nullopt;  ///< What `choose_device` has said already.
  const backend::Launch* launch = nullptr;      ///< The fused kernel, if it is one.
  double promised_bytes = 0;  ///< Of the results that an algorithm of many steps makes on its way.
  int kernels_to_compile =
      0;  ///< About how many of such an algorithm's kernels were not built ahead of time.
};

/// Visits each of the job's buffers once, and says whether it is written.
void each_buffer(const Job& job, FunctionRef<void(Buffer&, bool written)> visit);

/// The device that `execute` would choose, for an algorithm that then pins all its steps to it.
Choice choose_device(const Job& job);

/// Runs an algorithm of many steps, pinned to the one device that suits `job`, so that its data travels once
/// at most. If the GPU runs out of memory or lacks a library, and was not pinned, the algorithm runs again on
/// the CPU.
void run_as_one(const Job& job, FunctionRef<void()> algorithm);

/// Places the job, brings its arrays there and makes the call. When GPU memory runs out, it empties caches,
/// evicts other arrays and tries again, and then uses the CPU unless the GPU was pinned. Returns false if the
/// call declined, and throws if it failed.
bool execute(const Job& job, FunctionRef<backend::Status(const Site&)> call);

/// Repeats `attempt` while it runs out of GPU memory and evicting other arrays frees some.
backend::Status with_eviction(std::size_t wanted_bytes, FunctionRef<backend::Status()> attempt);

/// Gives a data array a copy on `side`.
void bring(std::string_view operation, const Array& array, Device side);

/// Waits for the GPU's queued work, if it is running.
void wait_for_gpu(std::string_view operation);

}  // namespace ambidex::engine
