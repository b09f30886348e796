#include "engine/runtime/transfer.hpp"

#include <algorithm>

#include "base/stopwatch.hpp"
#include "base/text.hpp"

namespace ambidex::engine {
namespace {

using backend::Status;

Status download(Runtime& runtime, Buffer& buffer) {
  if (buffer.is_blank()) return buffer.copy_to_host();
  if (buffer.gpu() != runtime.gpu().running()) {
    return {Status::Code::failed,
            text("the array lies on the GPU, which is unavailable: {}", runtime.gpu().reason())};
  }
  Status status = finish_work_before_copy(runtime);
  const Stopwatch stopwatch(runtime.counters.copy_seconds);
  if (status.ok()) status = buffer.copy_to_host();
  if (!status.ok()) return status;
  ++runtime.counters.downloads;
  runtime.counters.downloaded_bytes += buffer.bytes();
  return {};
}

Status upload(Runtime& runtime, Buffer& buffer) {
  const backend::GpuBackend& gpu = *runtime.gpu().running();
  Status status = buffer.reserve_on(gpu);
  if (!status.ok() || !buffer.is_on(Device::cpu) || buffer.bytes() == 0) return status;
  status = finish_work_before_copy(runtime);
  const Stopwatch stopwatch(runtime.counters.copy_seconds);
  if (status.ok()) status = gpu.upload(buffer.address(Device::gpu), buffer.host_bytes(gpu));
  if (status.ok() && !runtime.traces.empty()) status = gpu.synchronize();
  if (!status.ok()) {
    buffer.keep_only(Device::cpu);
    return status;
  }
  ++runtime.counters.uploads;
  runtime.counters.uploaded_bytes += buffer.bytes();
  return {};
}

}  // namespace

Status bring_to(Runtime& runtime, Buffer& buffer, Device side) {
  if (const std::optional<void*> stream = buffer.foreign_stream();
      stream && buffer.gpu() == runtime.gpu().running()) {
    if (Status status = buffer.gpu()->order_streams(*stream, buffer.gpu()->stream); !status.ok())
      return status;
  }
  if (buffer.is_on(side)) {
    if (side == Device::gpu) buffer.note_gpu_use();
    return {};
  }
  if (side == Device::cpu) return download(runtime, buffer);
  return with_eviction(runtime, std::max<std::size_t>(buffer.bytes(), 1),
                       [&] { return upload(runtime, buffer); });
}

Status with_eviction(Runtime& runtime, std::size_t wanted_bytes, FunctionRef<Status()> attempt) {
  Status status = attempt();
  for (; status.code == Status::Code::out_of_memory; wanted_bytes *= 2) {
    const int evicted =
        Buffer::evict(wanted_bytes, [&](Buffer& buffer) { static_cast<void>(download(runtime, buffer)); });
    if (evicted == 0) break;
    runtime.counters.evictions += static_cast<std::uint64_t>(evicted);
    status = attempt();
  }
  return status;
}

Status finish_work_before_copy(Runtime& runtime) {
  return runtime.traces.empty() ? Status() : runtime.gpu().running()->synchronize();
}

void wait_for_gpu(Runtime& runtime, std::string_view operation) {
  if (const backend::GpuBackend* running = runtime.gpu().running()) check(operation, running->synchronize());
}

}  // namespace ambidex::engine
