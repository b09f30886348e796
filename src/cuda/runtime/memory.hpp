// GPU memory, from a pool that is ordered on the main stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "backend/status.hpp"

namespace ambidex::cuda {

void start_pool();

/// Throws backend::Failure, with the byte counts, when the card or AMBIDEX_GPU_MEMORY_LIMIT has no room.
void* allocate(std::size_t bytes);
void release(void* address, std::size_t bytes) noexcept;
void trim() noexcept;

/// Registers a cache of GPU memory outside the pool, to be emptied by `trim` and whenever the card is full.
/// The function must not use the pool.
void release_when_short(void (*empty_cache)() noexcept);

/// About how much more could be allocated.
std::size_t available_bytes();

struct PoolUse {
  std::size_t in_use;
  std::size_t peak;
};
PoolUse pool_use() noexcept;

/// Uninitialised workspace. Other streams that use it must be ordered before the main one when it goes.
class Scratch {
 public:
  explicit Scratch(std::size_t bytes) : data_(bytes > 0 ? allocate(bytes) : nullptr), bytes_(bytes) {}
  Scratch(std::int64_t count, std::size_t itemsize) : Scratch(static_cast<std::size_t>(count) * itemsize) {}
  ~Scratch() {
    if (data_ != nullptr) release(data_, bytes_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  template <class T = char>
  T* data() const {
    return static_cast<T*>(data_);
  }
  std::size_t bytes() const { return bytes_; }
  /// Queues a fill with zeros on the main stream.
  void clear() const;

 private:
  void* data_;
  std::size_t bytes_;
};

/// For a fast path that declines when GPU memory is short: a `Workspace`, or nothing if it finds no room.
template <class Workspace, class... Arguments>
std::optional<Workspace> make_if_room(const Arguments&... arguments) {
  try {
    return std::optional<Workspace>(std::in_place, arguments...);
  } catch (const backend::Failure& failure) {
    if (failure.status.code != backend::Status::Code::out_of_memory) throw;
    return std::nullopt;
  }
}

}  // namespace ambidex::cuda
