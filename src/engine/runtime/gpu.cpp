#include "engine/runtime/gpu.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "cpu/runtime/threads.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/background.hpp"
#include "engine/runtime/counters.hpp"
#include "engine/runtime/nvml.hpp"
#include "engine/runtime/trace.hpp"

namespace ambidex::engine {
namespace {

/// Resolved when the library loads, because a relative path would follow the working directory.
const std::string* const module_path = [] {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&gpu_is_possible), &library) == 0) return new std::string;
  std::error_code ignored;
  return new std::string(std::filesystem::canonical(library.dli_fname, ignored).parent_path() /
                         "libambidex_cuda.so");
}();

bool has_module_file() { return module_path->starts_with('/') && access(module_path->c_str(), F_OK) == 0; }

struct OpenedModule {
  const backend::GpuModule* functions = nullptr;
  std::string reason = {};
};

OpenedModule open_module_file() {
  if (!has_module_file()) {
    return {nullptr,
            text("this build has no CUDA module ({} is missing). Build with the CUDA toolkit installed",
                 *module_path)};
  }
  void* handle = dlopen(module_path->c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  const auto open = reinterpret_cast<backend::OpenGpu>(
      handle != nullptr ? dlsym(handle, backend::open_gpu_symbol) : nullptr);
  if (open == nullptr) return {nullptr, text("the CUDA module cannot be loaded: {}", dlerror())};
  const backend::HostServices services = {&settings(), cpu::thread_count, cpu::parallel_for};
  return {open(backend::interface_version, &services),
          "the CUDA module comes from another build of Ambidex. Install both libraries together"};
}

constexpr GpuSource cuda_source = {[]() -> const backend::Card* {
                                     static const auto* const card = new std::optional(
                                         has_module_file() ? ask_driver_for_card() : std::nullopt);
                                     return *card ? &**card : nullptr;
                                   },
                                   [](const char** reason) {
                                     static const auto* const opened = new OpenedModule(open_module_file());
                                     *reason = opened->reason.c_str();
                                     return opened->functions;
                                   }};

/// Background tasks use only `source` and `functions`. The rest needs the evaluation lock.
struct Module {
  explicit Module(const GpuSource& from) : source(from) {}

  const backend::GpuModule* open(const char** failure) {
    functions = source.open(failure);
    return functions;
  }

  const GpuSource source;
  std::atomic<const backend::GpuModule*> functions = nullptr;
  std::optional<const backend::Card*> card;
  bool tried = false;
  bool saves_arrays = false;
  const backend::GpuBackend* table = nullptr;
  std::string reason;
};

Module& cuda_module() {
  static auto* const instance = new Module(cuda_source);
  return *instance;
}

Module* stand_in = nullptr;

Module& module() { return stand_in != nullptr ? *stand_in : cuda_module(); }

void replace_stand_in(Module* replacement) {
  finish_background_work();
  delete std::exchange(stand_in, replacement);
}

void forget_gpu_in_child(Module& state) {
  const backend::GpuModule* functions = state.functions;
  if (functions == nullptr || !functions->note_fork() || (state.tried && state.table == nullptr)) return;
  state.tried = true;
  state.table = nullptr;
  state.reason = "CUDA does not survive fork. Start new processes by spawning them";
}

/// The child has no background threads, so none may be halfway through its work. The evaluation lock keeps
/// new ones from starting.
void guard_gpu_at_fork() {
  static thread_local std::optional<Lock> held;
  constexpr auto before = [] {
    held.emplace();
    finish_background_work();
    if (module().saves_arrays && module().table != nullptr) Buffer::save_all_to_host();
  };
  constexpr auto in_child = [] {
    forget_gpu_in_child(cuda_module());
    if (stand_in != nullptr) forget_gpu_in_child(*stand_in);
    held.reset();
  };
  [[maybe_unused]] static const int registered = pthread_atfork(
      before, [] { held.reset(); }, in_child);
}

/// Calls `task` in the background with the module's functions, if it opens.
void with_module_ahead(std::function<void(const backend::GpuModule&)> task) {
  const Lock lock;
  guard_gpu_at_fork();
  run_in_background([&state = module(), task = std::move(task)] {
    const char* reason = "";
    if (const backend::GpuModule* functions = state.open(&reason)) task(*functions);
  });
}

void start_module(Module& state) {
  const Stopwatch stopwatch(counters().start_seconds);
  guard_gpu_at_fork();
  const char* reason = "";
  const backend::GpuModule* functions = state.open(&reason);
  state.table = functions != nullptr ? functions->start(&reason) : nullptr;
  if (state.table == nullptr) state.reason = reason;
  state.tried = true;
}

}  // namespace

const backend::GpuBackend* gpu() {
  const Lock lock;
  if (!module().tried) {
    Span span("start CUDA", nullptr);
    start_module(module());
    if (module().table != nullptr) span.finish(Device::gpu);
  }
  return module().table;
}

const backend::GpuBackend* running_gpu() {
  const Lock lock;
  return module().table;
}

bool gpu_is_possible() {
  const Lock lock;
  return module().tried ? module().table != nullptr
                        : module().card != std::optional<const backend::Card*>(nullptr);
}

const backend::Card* find_card() {
  const Lock lock;
  if (!module().tried && !module().card) module().card = module().source.find_card();
  return known_card();
}

const backend::Card* known_card() {
  const Lock lock;
  if (module().tried) return module().table != nullptr ? &module().table->card : nullptr;
  return module().card.value_or(nullptr);
}

std::string no_gpu_reason() {
  const Lock lock;
  return gpu() != nullptr ? "" : module().reason;
}

const backend::GpuBackend& require_gpu(std::string_view operation) {
  if (const backend::GpuBackend* table = gpu()) return *table;
  throw DeviceError(text("{}: the GPU is unavailable: {}", operation, no_gpu_reason()));
}

backend::Status load_library(backend::GpuLibrary library) {
  const Lock lock;
  const Stopwatch stopwatch(counters().start_seconds);
  const backend::GpuModule* functions = module().functions;
  return functions != nullptr ? functions->load(library) : backend::Status();
}

void find_card_ahead() {
  const Lock lock;
  guard_gpu_at_fork();
  run_in_background(module().source.find_card);
}

void start_gpu_ahead() {
  with_module_ahead([](const backend::GpuModule& functions) {
    const char* reason = "";
    functions.start(&reason);
  });
}

void load_library_ahead(backend::GpuLibrary library) {
  with_module_ahead(
      [library](const backend::GpuModule& functions) { static_cast<void>(functions.load(library)); });
}

void compile_ahead(backend::Launch launch) {
  with_module_ahead([launch = std::move(launch),
                     architecture = known_card()->architecture](const backend::GpuModule& functions) {
    static_cast<void>(functions.compile(launch, architecture));
  });
}

void save_arrays_at_fork() {
  const Lock lock;
  module().saves_arrays = true;
}

void substitute_gpu(const backend::GpuBackend* table) {
  constexpr GpuSource nothing_to_start = {nullptr,
                                          [](const char**) -> const backend::GpuModule* { return nullptr; }};
  const Lock lock;
  replace_stand_in(table != nullptr ? new Module(nothing_to_start) : nullptr);
  if (table == nullptr) return;
  stand_in->tried = true;
  stand_in->table = table;
}

void substitute_gpu_source(const GpuSource& source) {
  const Lock lock;
  replace_stand_in(new Module(source));
}

void check(std::string_view operation, const backend::Status& status) {
  using Code = backend::Status::Code;
  switch (status.code) {
    case Code::ok:
    case Code::declined: return;
    case Code::out_of_memory: throw OutOfMemory(text("{}: {}", operation, status.message));
    case Code::interrupted: throw Interrupted(text("{}: interrupted", operation));
    case Code::unavailable: throw MissingLibrary(text("{}: {}", operation, status.message));
    default: throw DeviceError(text("{}: {}", operation, status.message));
  }
}

}  // namespace ambidex::engine
