// Starts the program with no more OpenBLAS threads than there is address space for.
//
// As OpenBLAS loads, it starts a thread for each processor, and each thread maps a buffer. Under `ulimit -v`,
// one that finds no room tries again for ever, and the program can then neither multiply nor exit. OpenBLAS
// reads its setting before `main`, so this runs earlier still, and starts the program again with one.
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>
#include <vector>

namespace ambidex::cli {
namespace {

// Buffers and stacks may take a quarter of the room that is left.
constexpr std::size_t room_per_blas_thread = 4 * (std::size_t{137} << 20);

bool has_room_for_threads(int threads) {
  const std::size_t bytes = static_cast<std::size_t>(threads) * room_per_blas_thread;
  void* trial =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

/// No library has been initialised yet, so `getenv` does not work.
void restart_with_fewer_blas_threads(int /*count*/, char** arguments, char** environment) {
  cpu_set_t processors;
  if (sched_getaffinity(0, sizeof processors, &processors) != 0) return;
  int threads = CPU_COUNT(&processors);
  while (threads > 1 && !has_room_for_threads(threads)) --threads;
  if (threads == CPU_COUNT(&processors)) return;
  char setting[40];
  std::snprintf(setting, sizeof setting, "OPENBLAS_NUM_THREADS=%d", threads);
  std::vector<char*> extended = {setting};
  for (; *environment != nullptr; ++environment) {
    for (const char* own : {"OPENBLAS_NUM_THREADS=", "GOTO_NUM_THREADS=", "OMP_NUM_THREADS="}) {
      if (std::string_view(*environment).starts_with(own)) return;
    }
    extended.push_back(*environment);
  }
  extended.push_back(nullptr);
  execve(reinterpret_cast<const char*>(getauxval(AT_EXECFN)), arguments, extended.data());
}

[[gnu::used, gnu::section(".preinit_array")]] constexpr auto before_libraries =
    restart_with_fewer_blas_threads;

}  // namespace
}  // namespace ambidex::cli
