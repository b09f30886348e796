// The card, its main stream, and the checks around every CUDA call.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <atomic>

#include "backend/gpu.hpp"
#include "base/stopwatch.hpp"

namespace ambidex::cuda {

/// Made once, when the module opens, and never destroyed.
struct Context {
  backend::HostServices host;
  cudaDeviceProp properties;
  cudaStream_t stream;      ///< Every call starts after the work on this stream, and is complete when it is.
  backend::GpuState state;  ///< Only the engine's calls, which come one at a time, may touch it.
  std::array<std::atomic<bool>, 3> loaded;  ///< For each backend::GpuLibrary.

  bool enabled(Feature feature) const { return host.settings->enabled(feature); }
  int knob(Knob which) const { return host.settings->knobs[which]; }
  /// Whether kernels may use clusters, the tensor copy engine and warp-group products.
  bool is_hopper() const { return properties.major == 9 && enabled(Feature::hopper); }
  int architecture() const { return properties.major * 10 + properties.minor; }
  void note_loaded(backend::GpuLibrary library) { loaded[static_cast<std::size_t>(library)] = true; }
  int multiprocessors() const { return properties.multiProcessorCount; }
};

Context& context();

/// Starts CUDA on the first visible card. Throws backend::Failure with the reason when it cannot.
void start_context();

/// False in a forked child, where no CUDA call is allowed.
bool is_usable() noexcept;
/// See backend::GpuModule.
bool note_fork() noexcept;

/// Set while this thread starts a library ahead of need.
inline thread_local bool is_loading_ahead = false;

/// Counts its lifetime as time that the program spent on waiting for a library.
inline Stopwatch time_loading() {
  thread_local double uncounted = 0;
  return Stopwatch(is_loading_ahead ? uncounted : context().state.load_seconds);
}

/// Throws backend::Failure unless `result` is success. `what` names the step for the message.
void check(cudaError_t result, const char* what);

/// Makes our card the calling thread's, and gives back the one that the program had chosen.
class DeviceScope {
 public:
  DeviceScope() noexcept;
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int outer_ = 0;
};

/// A point in a stream that other streams, or the host, can wait for.
class Event {
 public:
  static constexpr unsigned timed = cudaEventDefault;

  Event(unsigned flags = cudaEventDisableTiming);
  ~Event() { cudaEventDestroy(event_); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void record(cudaStream_t stream) const;
  /// Neither waits for an event that was never recorded.
  void hold_back(cudaStream_t stream) const;
  void wait() const;
  /// Waits for this event. Both are timed.
  double seconds_since(const Event& earlier) const;

 private:
  cudaEvent_t event_ = nullptr;
};

/// Makes `then` wait for what has been queued on `first`.
void order_streams(cudaStream_t first, cudaStream_t then);

/// Starts a side stream after the main one's work, and at the end of the scope makes the main one wait for
/// it.
class StreamJoin {
 public:
  explicit StreamJoin(cudaStream_t side) : side_(side) { order_streams(context().stream, side); }
  ~StreamJoin();
  StreamJoin(const StreamJoin&) = delete;
  StreamJoin& operator=(const StreamJoin&) = delete;

 private:
  cudaStream_t side_;
};

/// A stream that lasts as long as the process. Urgent ones get free multiprocessors first.
cudaStream_t new_stream(bool urgent = false);

void synchronize();

}  // namespace ambidex::cuda
