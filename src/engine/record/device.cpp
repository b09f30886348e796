// The public functions of ambidex/device.hpp that concern pins and the GPU.
#include "ambidex/device.hpp"

#include "cpu/runtime/memory.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/gpu.hpp"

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

bool gpu_available() { return engine::gpu() != nullptr; }

void trim_memory() {
  const engine::Lock lock;
  cpu::trim_cache();
  if (const backend::GpuBackend* gpu = engine::running_gpu()) gpu->trim();
}

}  // namespace ambidex
