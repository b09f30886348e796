// Recording what the engine does, and how long it takes, for profilers.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ambidex/profiling.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/job.hpp"

namespace ambidex::engine {

/// Collects the spans that end while it lives. Reading it needs the evaluation lock.
class Trace {
 public:
  Trace();
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  void add(const Step& step, const Work& work);

  std::vector<Step> steps;
  Work largest_work;  ///< By operations.

 private:
  std::unordered_map<std::string, std::size_t> rows_;
};

/// Needs the evaluation lock.
bool is_tracing();

/// A copy waits for the work that is queued before it, and a profiler must count that wait as computing.
backend::Status finish_work_before_copy(const backend::GpuBackend& gpu);

/// One step, from its choice of device to the end of its work on the GPU. It does nothing unless a Trace
/// lives, and a span within another counts as part of that.
class [[nodiscard]] Span {
 public:
  explicit Span(const Job& job);
  /// For a step with no choice in it, such as a bare copy.
  Span(std::string_view name, const Array* array);
  ~Span();
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;

  /// A span that is not finished leaves no record.
  void finish(Device device);

 private:
  struct Open;
  std::unique_ptr<Open> open_;
};

}  // namespace ambidex::engine
