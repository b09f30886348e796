// Why work runs where it does, where the time goes, and measuring a machine. See docs/placement.md.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ambidex/array.hpp"

namespace ambidex {

/// Measured seconds.
struct Times {
  double starting = 0;  ///< CUDA and its libraries.
  double copying = 0;   ///< Between the host and the GPU.
  double compiling = 0;
  double computing = 0;
};

/// A fused kernel, a library call or a bare copy. Amounts are totals over its calls.
struct Step {
  std::string description;  ///< For people: its wording may change.
  Device device = Device::cpu;
  bool pinned = false;  ///< Whether the program chose the device.
  std::int64_t calls = 1;
  std::int64_t uploaded_bytes = 0;
  std::int64_t downloaded_bytes = 0;
  /// What each device was predicted to take, with copies and start-up. Absent where it was no choice.
  std::optional<double> cpu_seconds = std::nullopt;
  std::optional<double> gpu_seconds = std::nullopt;
  Times measured = {};  ///< Zero in an explanation.
};

struct Report {
  std::vector<Step> steps;
  /// From a Profiler: its age, which includes the program's own time between the steps.
  std::optional<double> elapsed_seconds = std::nullopt;

  /// The sum over the steps.
  Times measured() const;
};

/// A table with a row for each step.
std::string to_string(const Report& report);
std::ostream& operator<<(std::ostream& stream, const Report& report);

/// The steps that evaluating `array` would take now. It computes and copies nothing. Factorisations and
/// other work that ran at the call are not pending, so only a Profiler shows them.
Report explain(const Array& array);

/// Records the work that any thread evaluates while it lives. Each step then waits for the GPU, and is an
/// NVTX range. Work on up to 1,024 host elements is not recorded.
class [[nodiscard]] Profiler {
 public:
  Profiler();
  ~Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  /// Repeats of one step on one device share a row.
  Report report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The callbacks run on the calling thread, and may throw to stop the work.
struct TuneOptions {
  /// Is told, a sentence at a time, what was found.
  std::function<void(const std::string& note)> on_note = nullptr;
  /// Is told the share of the work that is done, which rises to 1.
  std::function<void(double fraction)> on_progress = nullptr;
};

/// Measures this machine, in under a minute, and saves the profile from which this and later programs place
/// their work. Returns the file's path. Other threads should be idle meanwhile.
std::string tune(const TuneOptions& options = {});

}  // namespace ambidex
