#include "cpu/runtime/headroom.hpp"

#include <sys/mman.h>

#include <cstdlib>

#include "backend/status.hpp"
#include "base/text.hpp"
#include "cpu/runtime/memory.hpp"

namespace ambidex::cpu {

bool has_headroom(std::size_t bytes) noexcept {
  // Up to here malloc soon answers from its heap, with no system call.
  constexpr std::size_t largest_from_heap = std::size_t{8} << 20;
  if (bytes <= largest_from_heap) {
    void* volatile trial = std::malloc(bytes);  // Volatile, or the compiler would assume success.
    const bool succeeded = trial != nullptr;
    std::free(trial);
    return succeeded;
  }
  void* trial =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

void require_headroom(std::size_t bytes, std::string_view purpose) {
  if (has_headroom(bytes)) return;
  trim_cache();
  if (has_headroom(bytes)) return;
  throw backend::Failure{{backend::Status::Code::out_of_memory,
                          text("no host memory for {} of {}. Free some arrays, or raise ulimit -v",
                               describe_bytes(static_cast<double>(bytes)), purpose)}};
}

}  // namespace ambidex::cpu
