#include "engine/runtime/execute.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cpu/linalg/openblas.hpp"
#include "cpu/runtime/cpu_backend.hpp"
#include "cpu/runtime/threads.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/choice.hpp"
#include "engine/runtime/span.hpp"
#include "engine/runtime/tape.hpp"
#include "engine/runtime/transfer.hpp"

namespace ambidex::engine {
namespace {

using backend::Status;

/// A job's buffers, each once, kept from eviction.
class Buffers {
 public:
  explicit Buffers(const Job& job) {
    entries_.reserve(job.writes.size() + job.reads.size());
    each_buffer(job, [&](Buffer& buffer, bool written) {
      entries_.push_back({&buffer, written, buffer.is_blank()});
      buffer.hold();
    });
  }
  ~Buffers() {
    for (const Entry& entry : entries_) {
      // A second copy of memory that others may change would go stale.
      if (entry.buffer->is_exposed()) entry.buffer->keep_only(entry.buffer->home());
      entry.buffer->let_go();
    }
  }
  Buffers(const Buffers&) = delete;
  Buffers& operator=(const Buffers&) = delete;

  struct Entry {
    Buffer* buffer;
    bool written;
    bool blank;
  };
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::vector<Entry> entries_;
};

/// OpenBLAS's threads spin while they wait for each other, so one that loses its core to the start of CUDA
/// holds up them all. On 16 cores that triples the time of an inverse.
Status call_on_cpu(const Runtime& runtime, FunctionRef<Status(const Site&)> call) {
  constexpr int starting_threads = 2;  // One for CUDA, and one for a library.
  std::optional<cpu::BlasThreadLimit> limit;
  if (runtime.history.overlaps_start) limit.emplace(std::max(cpu::thread_count() - starting_threads, 1));
  return call({Device::cpu, cpu::table()});
}

/// A tape can repeat only kernels and primitives.
void refuse_if_taped(const Job& job) {
  for (const std::vector<Array>* arrays : {&job.reads, &job.writes}) {
    for (const Array& array : *arrays) engine::refuse_if_taped(job.name, array);
  }
}

Status attempt_on(Runtime& runtime, Device side, const Buffers& buffers,
                  FunctionRef<Status(const Site&)> call) {
  Status status;
  std::size_t total_bytes = 1;
  for (const auto& entry : buffers) {
    if (status.ok()) status = bring_to(runtime, *entry.buffer, side);
    total_bytes += entry.buffer->bytes();
  }
  if (status.ok() && side == Device::cpu) status = call_on_cpu(runtime, call);
  if (status.ok() && side == Device::gpu) {
    status = with_eviction(runtime, total_bytes, [&] {
      return call({side, runtime.gpu().running()->compute});
    });
  }
  for (const auto& [buffer, written, blank] : buffers) {
    if (written && status.ok()) buffer->keep_only(side);
    if (blank && !status.ok()) buffer->clear();
  }
  return status;
}

}  // namespace

std::optional<Device> execute(Runtime& runtime, const Job& job, FunctionRef<Status(const Site&)> call) {
  Span span(runtime, job);
  Choice choice = choose(runtime, job);
  const Buffers buffers(job);
  if (job.may_queue && choice.device == Device::cpu) {
    for (const auto& entry : buffers) {
      if (entry.blank) host_queue::recycle_into(entry.buffer->host_copy());
    }
  }
  Status status = attempt_on(runtime, choice.device, buffers, call);
  const bool exposed_on_gpu = std::any_of(buffers.begin(), buffers.end(), [](const Buffers::Entry& entry) {
    return entry.buffer->is_exposed() && entry.buffer->home() == Device::gpu;
  });
  if (status.code == Status::Code::out_of_memory && choice.device == Device::gpu &&
      job.pin == Device::automatic && !exposed_on_gpu) {
    choice = {Device::cpu, 0};
    status = attempt_on(runtime, Device::cpu, buffers, call);
  }
  if (job.pin == Device::automatic) runtime.history.overlaps_start = false;
  check(job.name, status);
  Counters& counters = runtime.counters;
  if (!status.ok()) {
    ++counters.declined_calls;
    return std::nullopt;
  }
  ++(choice.device == Device::gpu ? counters.gpu_calls : counters.cpu_calls);
  counters.touched_bytes += job.work.bytes;
  if (job.pin == Device::automatic) {
    for (const auto& entry : buffers) entry.buffer->forgone_seconds = choice.forgone_seconds;
  }
  if (exposed_on_gpu) wait_for_gpu(job.name);
  span.finish(choice.device);
  return choice.device;
}

bool execute(const Job& job, FunctionRef<Status(const Site&)> call) {
  refuse_if_taped(job);
  const Lock lock;
  return execute(runtime(), job, call).has_value();
}

Choice choose_device(const Job& job) {
  const Lock lock;
  const Choice choice = choose(runtime(), job);
  each_buffer(job, [&](Buffer& buffer, bool) { buffer.forgone_seconds = choice.forgone_seconds; });
  return choice;
}

void run_as_one(const Job& job, FunctionRef<void()> algorithm) {
  refuse_if_taped(job);
  Span span(runtime(), job);
  const auto run_on = [&](Device device) {
    const Use use(device);
    algorithm();
    const Lock lock;
    if (job.pin == Device::automatic) runtime().history.overlaps_start = false;
    span.finish(device);
  };
  const Device device = choose_device(job).device;
  try {
    return run_on(device);
  } catch (const OutOfMemory&) {
    if (device == Device::cpu || job.pin == Device::gpu) throw;
  } catch (const MissingLibrary& error) {
    if (job.pin == Device::gpu) throw;
    const Lock lock;
    refuse_for_missing_library(runtime(), job.work.kind, error.what());
  }
  run_on(Device::cpu);
}

void bring(std::string_view operation, const Array& array, Device side) {
  const Lock lock;
  if (side == Device::gpu) require_gpu(operation);
  Buffer& buffer = *node_of(array).buffer;
  const bool travels = !buffer.is_on(side) && !buffer.is_blank();
  Span span(runtime(), side == Device::gpu ? "upload" : "download", &array);
  check(operation, bring_to(runtime(), buffer, side));
  if (!travels) return;
  if (side == Device::cpu && current_device() == Device::automatic)
    runtime().history.ledger.enter(-read_latency(runtime().profile()));
  span.finish(side);
}

void wait_for_gpu(std::string_view operation) {
  const Lock lock;
  runtime().history.has_queued_work = false;
  wait_for_gpu(runtime(), operation);
}

const backend::GpuBackend* start_gpu() {
  const Lock lock;
  Gpu& gpu = runtime().gpu();
  if (gpu.has_tried()) return gpu.running();
  Span span(runtime(), "start CUDA", nullptr);
  if (gpu.start() != nullptr) span.finish(Device::gpu);
  return gpu.running();
}

const backend::GpuBackend& require_gpu(std::string_view operation) {
  const Lock lock;
  start_gpu();
  return runtime().gpu().require(operation);
}

}  // namespace ambidex::engine
