// The memory behind arrays: one run of bytes, with a copy on the host, on the GPU, or on both.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "ambidex/interop.hpp"
#include "backend/gpu.hpp"
#include "engine/graph/host_queue.hpp"
#include "engine/graph/origin.hpp"

namespace ambidex::engine {

struct Edge;

/// Every copy that exists is current. A new buffer has none, and gets one where it is first written.
/// `address(Device::cpu)`, `is_exposed` and destruction are safe at any time; the rest needs the lock.
class Buffer {
 public:
  explicit Buffer(std::size_t bytes) : host_{bytes} {}
  /// Over `bytes` of someone else's memory, from `start`. `gpu` may be null for host memory.
  Buffer(void* start, std::size_t bytes, const Memory& source, const backend::GpuBackend* gpu);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  std::size_t bytes() const { return host_.bytes; }
  /// The copy on `side`, or null. It first runs any launches that wait for the host copy.
  void* address(Device side) const {
    if (side == Device::gpu) return device_;
    if (is_queued()) host_queue::run();
    return queued_address();
  }
  /// The host copy, of which only the elements in `range` may be read, since launches may go on waiting.
  void* address_for_reading(OffsetRange range, DType dtype) const;
  bool is_on(Device side) const { return (side == Device::gpu ? device_ : queued_address()) != nullptr; }
  /// The host copy, for a launch that joins the host queue.
  void* queued_address() const { return host_.data.load(std::memory_order_acquire); }
  bool is_queued() const { return host_.is_queued.load(std::memory_order_acquire); }
  HostCopy& host_copy() { return host_; }
  bool can_be_queued() const { return host_.bytes > local_capacity && !is_exposed(); }
  bool is_blank() const { return !is_on(Device::cpu) && !is_on(Device::gpu); }

  /// The GPU that has, or once had, a copy.
  const backend::GpuBackend* gpu() const { return gpu_; }

  /// Makes the host copy, which is missing. A blank buffer gets uninitialised memory.
  backend::Status copy_to_host();
  /// Makes a GPU copy that holds nothing yet. The caller must fill it or free it before the lock is released.
  backend::Status reserve_on(const backend::GpuBackend& gpu);
  /// Makes the GPU copy the last to be evicted.
  void note_gpu_use();
  /// Uninitialised host memory for a buffer that no other thread knows of, so it needs no lock.
  void* allocate_on_host(std::string_view operation);
  /// Frees the copy that is not on `side`.
  void keep_only(Device side) noexcept;
  /// Frees both copies.
  void clear() noexcept;
  /// The host copy as a transfer sees it. Memory that travels repeatedly gets pinned.
  backend::HostBytes host_bytes(const backend::GpuBackend& gpu) const;

  /// Whether other code may change the bytes, so that they must stay at `home()` and be read promptly.
  bool is_exposed() const { return foreign_ != nullptr || loans_.load(std::memory_order_acquire) > 0; }
  Device home() const { return home_; }
  bool is_writable() const { return foreign_ == nullptr || foreign_->writable; }
  /// The foreign stream on which borrowed GPU memory is written, if it is that.
  std::optional<void*> foreign_stream() const;
  void begin_loan(Device side);
  void end_loan() noexcept { loans_.fetch_sub(1, std::memory_order_release); }
  int loans() const { return loans_.load(std::memory_order_acquire); }

  /// Between these calls the GPU copy is not evicted.
  void hold() noexcept { holds_.fetch_add(1, std::memory_order_relaxed); }
  void let_go() noexcept { holds_.fetch_sub(1, std::memory_order_release); }

  /// Frees the least recently used GPU copies until `bytes` are free or none is left, and returns how many it
  /// freed. `save` gives a buffer a host copy if it can.
  static int evict(std::size_t bytes, FunctionRef<void(Buffer&)> save);

  /// Calls `save` for each buffer that lies only on the GPU, and could move.
  static void save_all(FunctionRef<void(Buffer&)> save);

  /// What a reduction has found in some consecutive elements, so that nobody need wait for the GPU to find it
  /// again. It holds only while the GPU has a copy, and any write clears it.
  struct Summary {
    DType dtype;
    std::int64_t offset;
    std::int64_t size;
    std::array<std::int64_t, 2> numbers;
  };
  std::optional<Summary> summary;

  /// Seconds that the other device would have saved on this data and what it was computed from.
  double forgone_seconds = 0;
  Edge* first_reader = nullptr;  ///< Of the pending nodes that read any array in it. See node.hpp.
  bool is_watched = false;       ///< See record/limits.hpp.
  TapeNumber origin = current_tape();
  std::optional<std::uint32_t> tape_storage;  ///< Its number on that tape, if it depends on an argument.
  bool is_tape_number = false;  ///< Whether a replay has its value on the host, as it has that of no array.
  // The last walk of the graph that reached it, and the place there of its first array.
  std::uint64_t visit = 0;
  std::uint32_t slot = 0;

 private:
  static constexpr std::size_t local_capacity = 128;

  void* new_host_memory();
  void free_host() noexcept;
  void free_device() noexcept;
  void link_as_newest();
  void unlink() noexcept;

  HostCopy host_;
  void* device_ = nullptr;
  const backend::GpuBackend* gpu_ = nullptr;  ///< Set from the first GPU copy on.
  std::unique_ptr<Memory> foreign_;
  Device home_ = Device::cpu;
  std::atomic<int> loans_ = 0;
  std::atomic<int> holds_ = 0;
  Buffer* newer_ = nullptr;  ///< Neighbours among the buffers that own GPU memory.
  Buffer* older_ = nullptr;
  alignas(16) std::byte local_[local_capacity];  ///< Spares tiny arrays an allocation.
};

}  // namespace ambidex::engine
