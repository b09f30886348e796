#include "engine/runtime/gpu.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <filesystem>

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "cpu/runtime/threads.hpp"
#include "engine/runtime/counters.hpp"
#include "engine/runtime/lock.hpp"
#include "engine/runtime/trace.hpp"

namespace ambidex::engine {
namespace {

struct Module {
  bool tried = false;
  const backend::GpuBackend* table = nullptr;
  const backend::GpuBackend* substitute = nullptr;
  std::string reason;
};

Module& module() {
  static auto* const instance = new Module;
  return *instance;
}

/// Resolved when the library loads, because a relative path would follow the working directory.
const std::string* const module_path = [] {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&gpu_is_possible), &library) == 0) return new std::string;
  std::error_code ignored;
  return new std::string(std::filesystem::canonical(library.dli_fname, ignored).parent_path() /
                         "libambidex_cuda.so");
}();

void forget_after_fork() {
  module().table = nullptr;
  module().reason = "CUDA does not survive fork. Start new processes by spawning them";
}

void load(Module& state) {
  const Stopwatch stopwatch(counters().start_seconds);
  state.tried = true;
  if (!module_path->starts_with('/') || access(module_path->c_str(), F_OK) != 0) {
    state.reason = text(
        "this build has no CUDA module ({} is missing). Build with the CUDA toolkit installed", *module_path);
    return;
  }
  void* handle = dlopen(module_path->c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  const auto open = reinterpret_cast<backend::OpenGpu>(
      handle != nullptr ? dlsym(handle, backend::open_gpu_symbol) : nullptr);
  if (open == nullptr) {
    state.reason = text("the CUDA module cannot be loaded: {}", dlerror());
    return;
  }
  static const backend::HostServices services = {&settings(), cpu::thread_count, cpu::parallel_for};
  const char* reason = "";
  state.table = open(backend::interface_version, &services, &reason);
  if (state.table == nullptr) {
    state.reason = reason;
  } else {
    pthread_atfork(nullptr, nullptr, forget_after_fork);
  }
}

}  // namespace

const backend::GpuBackend* gpu() {
  const Lock lock;
  if (!module().tried && module().substitute == nullptr) {
    Span span("start CUDA", nullptr);
    load(module());
    if (module().table != nullptr) span.finish(Device::gpu);
  }
  return running_gpu();
}

const backend::GpuBackend* running_gpu() {
  const Lock lock;
  return module().substitute != nullptr ? module().substitute : module().table;
}

bool gpu_is_possible() {
  const Lock lock;
  return !module().tried || running_gpu() != nullptr;
}

std::string no_gpu_reason() {
  const Lock lock;
  return gpu() != nullptr ? "" : module().reason;
}

const backend::GpuBackend& require_gpu(std::string_view operation) {
  if (const backend::GpuBackend* table = gpu()) return *table;
  throw DeviceError(text("{}: the GPU is unavailable: {}", operation, no_gpu_reason()));
}

void substitute_gpu(const backend::GpuBackend* table) {
  const Lock lock;
  module().substitute = table;
}

void check(std::string_view operation, const backend::Status& status) {
  using Code = backend::Status::Code;
  switch (status.code) {
    case Code::ok:
    case Code::declined: return;
    case Code::out_of_memory: throw OutOfMemory(text("{}: {}", operation, status.message));
    case Code::interrupted: throw Interrupted(text("{}: interrupted", operation));
    default: throw DeviceError(text("{}: {}", operation, status.message));
  }
}

}  // namespace ambidex::engine
