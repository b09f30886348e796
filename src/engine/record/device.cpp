// The public functions of ambidex/device.hpp that concern pins and the GPU.
#include "ambidex/device.hpp"

#include "cpu/runtime/memory.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/limits.hpp"
#include "engine/runtime/execute.hpp"
#include "engine/runtime/runtime.hpp"

namespace ambidex {
namespace {

thread_local std::optional<Device> pinned;

}  // namespace

Use::Use(Device device) : outer_(pinned) {
  if (device == Device::gpu) engine::require_gpu("use");
  pinned = device;
}

Use::~Use() { pinned = outer_; }

Device current_device() { return pinned ? *pinned : settings().device; }

bool gpu_available() { return engine::start_gpu() != nullptr; }

void trim_memory() {
  const engine::Lock lock;
  engine::free_orphans(engine::runtime());
  engine::host_queue::run();
  cpu::trim_cache();
  if (const backend::GpuBackend* gpu = engine::runtime().gpu().running()) gpu->trim();
}

}  // namespace ambidex
