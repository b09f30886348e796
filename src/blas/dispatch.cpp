#include "blas/dispatch.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "blas/program_blas.hpp"
#include "blas/tally.hpp"

namespace ambidex::blas {
namespace {

using Route = backend::BlasOutcome::Route;

// A product of 256 × 256 matrices. Below that, the copies alone take as long as a CPU does.
constexpr double smallest_candidate = 1 << 24;
// The core takes about 10 ms to load, so it waits until the candidates have taken about as long.
constexpr double work_before_loading = 1e9;

bool is_forced = false;
Tally* tally = nullptr;
char core_path[PATH_MAX];
std::atomic<double> work_so_far = 0;
std::atomic<backend::Offload> offload = nullptr;
/// Set during a call that has been placed, so that the calls which it makes in turn are left alone.
thread_local bool is_within_call = false;

Tally* map_tally(const char* path) {
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* memory = lseek(file, 0, SEEK_END) == sizeof(Tally)
                     ? mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  return memory != MAP_FAILED ? static_cast<Tally*>(memory) : nullptr;
}

/// The path is resolved now, because a relative one would follow the working directory.
[[gnu::constructor]] void read_environment() {
  Dl_info own = {};
  char path[PATH_MAX];
  if (dladdr(&tally, &own) != 0 && realpath(own.dli_fname, path) != nullptr) {
    const auto folder_length = static_cast<int>(std::strrchr(path, '/') - path);
    std::snprintf(core_path, sizeof core_path, "%.*s/%s", folder_length, path, AMBIDEX_CORE_FILE);
  }
  const char* force = std::getenv(force_variable);
  is_forced = force != nullptr && std::strcmp(force, "1") == 0;
  if (const char* file = std::getenv(tally_variable)) tally = map_tally(file);
  if (is_forced || tally != nullptr) smallest_watched_call = 0;
}

backend::BlasOutcome keep_every_call(const backend::BlasCall* /*call*/) noexcept { return {}; }

/// Threads that race here all get the same function.
backend::Offload load_core(const void* caller) {
  if (!has_32_bit_integers(caller)) {
    std::fputs("ambidex: the program's BLAS has 64-bit integers, so no call is moved\n", stderr);
    return keep_every_call;
  }
  void* core = dlopen(core_path, RTLD_NOW | RTLD_LOCAL);
  void* function = core != nullptr ? dlsym(core, backend::offload_symbol) : nullptr;
  if (function != nullptr) return reinterpret_cast<backend::Offload>(function);
  std::fprintf(stderr, "ambidex: no BLAS call is moved, because the library does not load: %s\n", dlerror());
  return keep_every_call;
}

backend::BlasOutcome offer(backend::BlasCall call, const void* caller) {
  call.forced = is_forced;
  if (!is_forced && call.multiply_adds < smallest_candidate) return {};
  if (offload.load() == nullptr) {
    if (!is_forced && (work_so_far += call.multiply_adds) < work_before_loading) return {};
    offload = load_core(caller);
  }
  return offload.load()(&call);
}

std::int64_t nanoseconds_now() {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

void count(const backend::BlasCall& call, const backend::BlasOutcome& outcome, std::int64_t nanoseconds) {
  static_assert(Tally::routines.size() == backend::blas_routine_count);
  const bool is_double = call.dtype == DType::float64 || call.dtype == DType::complex128;
  const bool is_complex = call.dtype == DType::complex64 || call.dtype == DType::complex128;
  Tally::Row& row = tally->rows[static_cast<std::size_t>(call.routine)][2 * is_complex + is_double];
  ++row.calls;
  row.nanoseconds += nanoseconds;
  if (outcome.route == Route::forced) ++row.forced;
  if (outcome.route == Route::returned) ++row.returned;
  if (outcome.route != Route::moved) return;
  ++row.moved;
  row.moved_nanoseconds += nanoseconds;
  row.predicted_nanoseconds += static_cast<std::int64_t>(outcome.cpu_seconds * 1e9);
}

}  // namespace

double smallest_watched_call = smallest_candidate;

bool dispatch(const backend::BlasCall& call, bool is_valid, const void* caller, void (*pass_on)(const void*),
              const void* context) {
  // An invalid call reaches xerbla, which may never return.
  if (!is_valid || is_within_call) {
    pass_on(context);
    return false;
  }
  is_within_call = true;
  const std::int64_t start = tally != nullptr ? nanoseconds_now() : 0;
  const backend::BlasOutcome outcome = offer(call, caller);
  const bool is_done = outcome.route == Route::moved || outcome.route == Route::forced;
  if (!is_done) pass_on(context);
  if (tally != nullptr && outcome.route != Route::own) count(call, outcome, nanoseconds_now() - start);
  is_within_call = false;
  return is_done;
}

}  // namespace ambidex::blas
