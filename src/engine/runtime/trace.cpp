#include "engine/runtime/trace.hpp"

#include <algorithm>

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "engine/runtime/choice.hpp"
#include "engine/runtime/counters.hpp"
#include "engine/runtime/gpu.hpp"

namespace ambidex::engine {
namespace {

std::vector<Trace*>& live_traces() {
  static auto* const traces = new std::vector<Trace*>;
  return *traces;
}

bool has_open_span = false;

/// Totals since the process began.
struct Reading {
  double now = seconds_now();
  Counters engine = counters();
  backend::GpuState gpu = running_gpu() != nullptr ? running_gpu()->state() : backend::GpuState();
};

void fill_in(Step& step, const Reading& before, const Reading& after) {
  const auto rise = [&](std::uint64_t Counters::*whole, std::uint64_t Counters::*streamed) {
    return static_cast<std::int64_t>(after.engine.*whole + after.engine.*streamed - before.engine.*whole -
                                     before.engine.*streamed);
  };
  step.uploaded_bytes = rise(&Counters::uploaded_bytes, &Counters::streamed_up_bytes);
  step.downloaded_bytes = rise(&Counters::downloaded_bytes, &Counters::streamed_down_bytes);
  Times& times = step.measured;
  times.starting = after.engine.start_seconds + after.gpu.load_seconds - before.engine.start_seconds -
                   before.gpu.load_seconds;
  times.copying = after.engine.copy_seconds - before.engine.copy_seconds;
  times.compiling = after.gpu.compile_seconds - before.gpu.compile_seconds;
  times.computing = std::max(after.now - before.now - times.starting - times.copying - times.compiling, 0.0);
}

}  // namespace

Trace::Trace() {
  const Lock lock;
  wait_for_gpu("profiler");  // Or the first step would be charged for earlier work.
  live_traces().push_back(this);
}

Trace::~Trace() {
  const Lock lock;
  std::erase(live_traces(), this);
}

void Trace::add(const Step& step, const Work& work) {
  if (work.operations > largest_work.operations) largest_work = work;
  const std::string key = text("{} {} {}", to_string(step.device), step.pinned, step.description);
  if (!rows_.contains(key)) {
    steps.push_back(step);
    rows_[key] = steps.size() - 1;
    return;
  }
  Step& row = steps[rows_[key]];
  ++row.calls;
  row.uploaded_bytes += step.uploaded_bytes;
  row.downloaded_bytes += step.downloaded_bytes;
  for (const auto part : {&Step::cpu_seconds, &Step::gpu_seconds}) {
    if (row.*part) *(row.*part) += (step.*part).value_or(0);
  }
  for (const auto part : {&Times::starting, &Times::copying, &Times::compiling, &Times::computing})
    row.measured.*part += step.measured.*part;
}

bool is_tracing() { return !live_traces().empty(); }

backend::Status finish_work_before_copy(const backend::GpuBackend& gpu) {
  return is_tracing() ? gpu.synchronize() : backend::Status();
}

/// Holds the lock throughout, so that no other thread's work gets into the readings.
struct Span::Open {
  Open(Step described, const Work& measured) : step(std::move(described)), work(measured) {
    has_open_span = true;
    if (marked != nullptr) marked->begin_range(step.description.c_str());
  }
  ~Open() {
    if (marked != nullptr) marked->end_range();
    has_open_span = false;
  }
  Open(const Open&) = delete;
  Open& operator=(const Open&) = delete;

  Lock lock;
  Step step;
  Work work;
  const backend::GpuBackend* marked = running_gpu();
  Reading start;
};

Span::Span(const Job& job) {
  const Lock lock;
  if (is_tracing() && !has_open_span)
    open_ = std::make_unique<Open>(describe(job, survey(job), gpu_history()), job.work);
}

Span::Span(std::string_view name, const Array* array) {
  const Lock lock;
  if (!is_tracing() || has_open_span) return;
  const std::string subject =
      array != nullptr ? text(": {} {}", to_string(array->shape()), to_string(array->dtype())) : "";
  open_ = std::make_unique<Open>(Step{text("{}{}", name, subject)}, Work());
}

Span::~Span() = default;

void Span::finish(Device device) {
  if (open_ == nullptr) return;
  if (device == Device::gpu) wait_for_gpu("profiler");
  open_->step.device = device;
  fill_in(open_->step, open_->start, Reading());
  for (Trace* trace : live_traces()) trace->add(open_->step, open_->work);
  open_.reset();
}

}  // namespace ambidex::engine
