#include "engine/job.hpp"

#include <algorithm>

#include "cpu/cpu_backend.hpp"
#include "cpu/threads.hpp"
#include "engine/counters.hpp"
#include "engine/gpu.hpp"
#include "engine/lock.hpp"

namespace ambidex::engine {
namespace {

using backend::Status;

/// A job's buffers, each once, kept from eviction.
class Buffers {
 public:
  explicit Buffers(const Job& job) {
    entries_.reserve(job.writes.size() + job.reads.size());
    for (const Array& array : job.writes) add(array, true);
    for (const Array& array : job.reads) add(array, false);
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
  void add(const Array& array, bool written) {
    Buffer* buffer = node_of(array).buffer.get();
    if (std::any_of(begin(), end(), [&](const Entry& entry) { return entry.buffer == buffer; })) return;
    entries_.push_back({buffer, written, buffer->is_blank()});
    buffer->hold();
  }

  std::vector<Entry> entries_;
};

// What starting the GPU's libraries would have saved so far, over unrelated jobs.
double forgone_before_start = 0;

Situation survey(const Job& job, const Buffers& buffers) {
  Situation situation;
  double result_bytes = 0;
  for (const auto& [buffer, written, blank] : buffers) {
    const auto bytes = static_cast<double>(buffer->bytes());
    if (written) result_bytes += bytes;
    if (blank) continue;
    if (!buffer->is_on(Device::gpu)) situation.upload_bytes += bytes;
    if (!buffer->is_on(Device::cpu)) situation.download_bytes += bytes;
    if (!buffer->is_exposed())
      situation.forgone_seconds = std::max(situation.forgone_seconds, buffer->forgone_seconds);
  }
  // What is computed from host data alone usually goes back to the host in the end.
  if (job.wanted_on_host || (situation.upload_bytes > 0 && situation.download_bytes == 0)) {
    situation.return_bytes = result_bytes;
  }
  return situation;
}

Choice choose_automatically(const Job& job, Situation situation) {
  const backend::GpuBackend* running = running_gpu();
  const Profile profile =
      estimate_profile(cpu::thread_count(), running != nullptr ? &running->rates : nullptr);
  situation.gpu_running = running != nullptr;
  if (running != nullptr) situation.gpu_state = running->state();
  const Choice choice = place(job.work, situation, profile);
  if (choice.device == Device::gpu) return choice;

  // Start-up is paid once for all data, so it has an account of its own, for jobs that repay their copies.
  Situation started = situation;
  started.gpu_running = started.gpu_state.blas_loaded = started.gpu_state.solver_loaded = true;
  started.forgone_seconds = 0;
  if (place(job.work, started, profile).device == Device::cpu) return choice;
  situation.forgone_seconds = forgone_before_start;
  const Choice overall = place(job.work, situation, profile);
  forgone_before_start = overall.forgone_seconds;
  return overall.device == Device::gpu ? overall : choice;
}

Choice choose(const Job& job, const Buffers& buffers) {
  for (const auto& [buffer, written, blank] : buffers) {
    if (written && buffer->is_exposed()) return {buffer->home(), 0};
  }
  if (job.pin == Device::gpu) require_gpu(job.name);
  if (job.pin != Device::automatic) return {job.pin, 0};
  if (job.chosen) return *job.chosen;
  if (!gpu_is_possible()) return {Device::cpu, 0};
  const Choice choice = choose_automatically(job, survey(job, buffers));
  return choice.device == Device::gpu && gpu() == nullptr ? Choice{Device::cpu, 0} : choice;
}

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

Choice choose_device(const Job& job) {
  const Lock lock;
  const Buffers buffers(job);
  const Choice choice = choose(job, buffers);
  for (const auto& entry : buffers) entry.buffer->forgone_seconds = choice.forgone_seconds;
  return choice;
}

bool execute(const Job& job, FunctionRef<Status(const Site&)> call) {
  const Lock lock;
  const Buffers buffers(job);
  Choice choice = choose(job, buffers);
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
  return true;
}

void bring(std::string_view operation, const Array& array, Device side) {
  const Lock lock;
  if (side == Device::gpu) require_gpu(operation);
  check(operation, bring_buffer(*node_of(array).buffer, side));
}

void wait_for_gpu(std::string_view operation) {
  const Lock lock;
  if (const backend::GpuBackend* running = running_gpu()) check(operation, running->synchronize());
}

}  // namespace ambidex::engine
