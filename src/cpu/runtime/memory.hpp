// Host memory. Large blocks are kept for reuse, on huge pages, because faulting in fresh pages costs more
// than most arithmetic on them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ambidex::cpu {

/// Memory aligned to 64 bytes, or null when the system has none even after the cache is emptied.
void* allocate(std::size_t bytes) noexcept;
void release(void* data, std::size_t bytes) noexcept;

/// Returns the cached blocks to the system.
void trim_cache() noexcept;

struct Pinner {
  bool (*pin)(void* data, std::size_t bytes) noexcept;
  void (*unpin)(void* data) noexcept;
};

/// Notes that the memory from `allocate` at `data` is about to travel to or from the GPU, and says whether it
/// is pinned. Pinning costs about as much as one transfer, so a block is pinned when it travels a second
/// time, and stays so while it is cached and reused.
bool prepare_for_transfer(void* data, const Pinner& pinner) noexcept;

struct MemoryUse {
  std::size_t in_use = 0;  ///< In large blocks.
  std::size_t peak = 0;
  std::size_t cached = 0;
};
MemoryUse memory_use() noexcept;
void reset_peak_memory() noexcept;

std::size_t physical_memory() noexcept;

/// Uninitialised workspace for one call. Throws backend::Failure when there is no memory.
class Scratch {
 public:
  explicit Scratch(std::size_t bytes);
  Scratch(std::int64_t count, std::size_t itemsize) : Scratch(static_cast<std::size_t>(count) * itemsize) {}
  ~Scratch() { release(data_, bytes_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  template <class T = char>
  T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  void* data_;
  std::size_t bytes_;
};

}  // namespace ambidex::cpu
