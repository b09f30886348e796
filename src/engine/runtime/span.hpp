// Timing what the engine does, for profilers.
#pragma once

#include <memory>

#include "engine/runtime/job.hpp"
#include "engine/runtime/runtime.hpp"

namespace ambidex::engine {

/// A trace that collects the spans that end while it lives.
class LiveTrace : public Trace {
 public:
  LiveTrace();
  ~LiveTrace();
  LiveTrace(const LiveTrace&) = delete;
  LiveTrace& operator=(const LiveTrace&) = delete;
};

/// One step, from its choice of device to the end of its work on the GPU. It does nothing unless a trace
/// lives, and a span within another counts as part of that.
class [[nodiscard]] Span {
 public:
  Span(Runtime& runtime, const Job& job);
  /// For a step with no choice in it, such as a bare copy.
  Span(Runtime& runtime, std::string_view name, const Array* array);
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
