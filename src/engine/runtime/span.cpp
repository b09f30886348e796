#include "engine/runtime/span.hpp"

#include <algorithm>

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/choice.hpp"
#include "engine/runtime/transfer.hpp"

namespace ambidex::engine {
namespace {

/// Totals since the process began.
struct Reading {
  explicit Reading(Runtime& runtime) : engine(runtime.counters) {
    if (const backend::GpuBackend* running = runtime.gpu().running()) gpu = running->state();
    start_seconds = runtime.gpu().waited_seconds() + gpu.load_seconds;
  }

  double now = seconds_now();
  Counters engine;
  backend::GpuState gpu;
  double start_seconds = 0;
};

void fill_in(Step& step, const Reading& before, const Reading& after) {
  const auto rise = [&](std::uint64_t Counters::*whole, std::uint64_t Counters::*streamed) {
    return static_cast<std::int64_t>(after.engine.*whole + after.engine.*streamed - before.engine.*whole -
                                     before.engine.*streamed);
  };
  step.uploaded_bytes = rise(&Counters::uploaded_bytes, &Counters::streamed_up_bytes);
  step.downloaded_bytes = rise(&Counters::downloaded_bytes, &Counters::streamed_down_bytes);
  Times& times = step.measured;
  times.starting = after.start_seconds - before.start_seconds;
  times.copying = after.engine.copy_seconds - before.engine.copy_seconds;
  times.compiling = after.gpu.compile_seconds - before.gpu.compile_seconds;
  times.computing = std::max(after.now - before.now - times.starting - times.copying - times.compiling, 0.0);
}

bool can_open_span(const Runtime& runtime) { return !runtime.traces.empty() && !runtime.has_open_span; }

}  // namespace

LiveTrace::LiveTrace() {
  const Lock lock;
  // Or the first step would be charged for earlier work.
  host_queue::run();
  wait_for_gpu(runtime(), "profiler");
  runtime().traces.push_back(this);
}

LiveTrace::~LiveTrace() {
  const Lock lock;
  std::erase(runtime().traces, this);
}

/// Holds the lock throughout, so that no other thread's work gets into the readings.
struct Span::Open {
  Open(Runtime& owner, Step described, const Work& measured)
      : runtime(owner), step(std::move(described)), work(measured) {
    runtime.has_open_span = true;
    if (marked != nullptr) marked->begin_range(step.description.c_str());
  }
  ~Open() {
    if (marked != nullptr) marked->end_range();
    runtime.has_open_span = false;
  }
  Open(const Open&) = delete;
  Open& operator=(const Open&) = delete;

  Lock lock;
  Runtime& runtime;
  Step step;
  Work work;
  const backend::GpuBackend* marked = runtime.gpu().running();
  Reading start{runtime};
};

Span::Span(Runtime& runtime, const Job& job) {
  const Lock lock;
  if (can_open_span(runtime))
    open_ = std::make_unique<Open>(
        runtime, describe(runtime, job, survey(job, runtime.history), runtime.history), job.work);
}

Span::Span(Runtime& runtime, std::string_view name, const Array* array) {
  const Lock lock;
  if (!can_open_span(runtime)) return;
  const std::string subject =
      array != nullptr ? text(": {} {}", to_string(array->shape()), to_string(array->dtype())) : "";
  open_ = std::make_unique<Open>(runtime, Step{text("{}{}", name, subject)}, Work());
}

Span::~Span() = default;

void Span::finish(Device device) {
  if (open_ == nullptr) return;
  Runtime& runtime = open_->runtime;
  if (device == Device::gpu) wait_for_gpu(runtime, "profiler");
  open_->step.device = device;
  fill_in(open_->step, open_->start, Reading(runtime));
  for (Trace* trace : runtime.traces) trace->add(open_->step, open_->work);
  open_.reset();
}

}  // namespace ambidex::engine
