#include "engine/runtime/job.hpp"

#include <algorithm>

#include "cpu/runtime/cpu_backend.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/choice.hpp"
#include "engine/runtime/counters.hpp"
#include "engine/runtime/explain.hpp"
#include "engine/runtime/gpu.hpp"
#include "engine/runtime/trace.hpp"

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

Status bring_buffer(Buffer& buffer, Device side) {
  if (side == Device::cpu) return buffer.bring_to(side);
  return with_eviction(std::max<std::size_t>(buffer.bytes(), 1), [&] { return buffer.bring_to(side); });
}

Status attempt_on(Device side, const Buffers& buffers, FunctionRef<Status(const Site&)> call) {
  Status status;
  std::size_t total_bytes = 1;
  for (const auto& entry : buffers) {
    if (status.ok()) status = bring_buffer(*entry.buffer, side);
    total_bytes += entry.buffer->bytes();
  }
  if (status.ok() && side == Device::cpu) status = call({side, cpu::table()});
  if (status.ok() && side == Device::gpu) {
    status = with_eviction(total_bytes, [&] { return call({side, running_gpu()->compute}); });
  }
  for (const auto& [buffer, written, blank] : buffers) {
    if (written && status.ok()) buffer->keep_only(side);
    if (blank && !status.ok()) buffer->clear();
  }
  return status;
}

}  // namespace

Status with_eviction(std::size_t wanted_bytes, FunctionRef<Status()> attempt) {
  Status status = attempt();
  for (; status.code == Status::Code::out_of_memory && Buffer::evict(wanted_bytes); wanted_bytes *= 2) {
    status = attempt();
  }
  return status;
}

void each_buffer(const Job& job, FunctionRef<void(Buffer&, bool)> visit) {
  const std::size_t written = job.writes.size();
  const auto buffer = [&](std::size_t i) {
    return node_of(i < written ? job.writes[i] : job.reads[i - written]).buffer.get();
  };
  for (std::size_t i = 0; i < written + job.reads.size(); ++i) {
    std::size_t first = 0;
    while (buffer(first) != buffer(i)) ++first;
    if (first == i) visit(*buffer(i), i < written);
  }
}

Choice choose_device(const Job& job) {
  const Lock lock;
  const Choice choice = choose(job);
  each_buffer(job, [&](Buffer& buffer, bool) { buffer.forgone_seconds = choice.forgone_seconds; });
  return choice;
}

void run_as_one(const Job& job, FunctionRef<void()> algorithm) {
  Span span(job);
  const auto run_on = [&](Device device) {
    const Use use(device);
    algorithm();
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
    refuse_for_missing_library(job.work.kind, error.what());
  }
  run_on(Device::cpu);
}

bool execute(const Job& job, FunctionRef<Status(const Site&)> call) {
  const Lock lock;
  if (play_in_dry_run(job)) return true;
  Span span(job);
  Choice choice = choose(job);
  const Buffers buffers(job);
  Status status = attempt_on(choice.device, buffers, call);
  const bool exposed_on_gpu = std::any_of(buffers.begin(), buffers.end(), [](const Buffers::Entry& entry) {
    return entry.buffer->is_exposed() && entry.buffer->home() == Device::gpu;
  });
  if (status.code == Status::Code::out_of_memory && choice.device == Device::gpu &&
      job.pin == Device::automatic && !exposed_on_gpu) {
    choice = {Device::cpu, 0};
    status = attempt_on(Device::cpu, buffers, call);
  }
  check(job.name, status);
  if (!status.ok()) {
    ++counters().declined_calls;
    return false;
  }
  ++(choice.device == Device::gpu ? counters().gpu_calls : counters().cpu_calls);
  if (job.pin == Device::automatic) {
    for (const auto& entry : buffers) entry.buffer->forgone_seconds = choice.forgone_seconds;
  }
  if (exposed_on_gpu) wait_for_gpu(job.name);
  span.finish(choice.device);
  return true;
}

void bring(std::string_view operation, const Array& array, Device side) {
  const Lock lock;
  if (side == Device::gpu) require_gpu(operation);
  Buffer& buffer = *node_of(array).buffer;
  const bool travels = !buffer.is_on(side) && !buffer.is_blank();
  Span span(side == Device::gpu ? "upload" : "download", &array);
  check(operation, bring_buffer(buffer, side));
  if (travels) span.finish(side);
}

void wait_for_gpu(std::string_view operation) {
  const Lock lock;
  if (const backend::GpuBackend* running = running_gpu()) check(operation, running->synchronize());
}

}  // namespace ambidex::engine
