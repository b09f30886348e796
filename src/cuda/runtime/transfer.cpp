// The driver copies pageable memory through one staging buffer on one thread, at a sixth of the link's rate.
// Here several threads each fill one pinned buffer while the link empties their other one.
#include "cuda/runtime/transfer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <optional>

#include "cuda/runtime/context.hpp"

namespace ambidex::cuda {
namespace {

// With 2 MiB pieces, an H100's link is full from about eight threads on.
constexpr std::size_t piece_bytes = std::size_t{2} << 20;
// Below this the driver's own path is as quick.
constexpr std::size_t smallest_staged = 2 * piece_bytes;

/// One thread's stream and its two buffers.
struct Lane {
  struct Slot {
    char* data = nullptr;
    Event done;
  };

  Lane() : stream(new_stream()) {
    // Pinning huge pages in place is twenty times as fast as asking the driver for pinned memory.
    char* memory = static_cast<char*>(std::aligned_alloc(piece_bytes, 2 * piece_bytes));
    if (memory == nullptr) throw std::bad_alloc();
    madvise(memory, 2 * piece_bytes, MADV_HUGEPAGE);
    std::memset(memory, 0, 2 * piece_bytes);
    if (const cudaError_t result = cudaHostRegister(memory, 2 * piece_bytes, 0); result != cudaSuccess) {
      std::free(memory);
      check(result, "pinning a transfer buffer");
    }
    slots[0].data = memory;
    slots[1].data = memory + piece_bytes;
  }

  cudaStream_t stream;
  std::array<Slot, 2> slots;
};

/// Cuts a region into pieces that fit a buffer: whole rows, or parts of one.
class Pieces {
 public:
  explicit Pieces(const Region& region)
      : region_(region),
        rows_(std::max<std::size_t>(piece_bytes / region.width, 1)),
        across_((region.width + piece_bytes - 1) / piece_bytes) {}

  std::size_t count() const { return (region_.rows + rows_ - 1) / rows_ * across_; }

  /// The next piece that no thread has taken.
  std::optional<Region> take() {
    const std::size_t index = next_++;
    if (index >= count()) return std::nullopt;
    const std::size_t row = index / across_ * rows_;
    const std::size_t column = index % across_ * piece_bytes;
    Region piece = region_;
    piece.host += row * piece.host_pitch + column;
    piece.device += row * piece.device_pitch + column;
    piece.width = std::min(piece_bytes, piece.width - column);
    piece.rows = std::min(rows_, piece.rows - row);
    return piece;
  }

 private:
  Region region_;
  std::size_t rows_;
  std::size_t across_;
  std::atomic<std::size_t> next_ = 0;
};

void queue_copy(const Region& region, Direction direction, cudaStream_t stream) {
  const bool up = direction == Direction::to_gpu;
  char* to = up ? region.device : region.host;
  const char* from = up ? region.host : region.device;
  const cudaMemcpyKind kind = up ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
  const std::size_t to_pitch = up ? region.device_pitch : region.host_pitch;
  const std::size_t from_pitch = up ? region.host_pitch : region.device_pitch;
  if (region.rows == 1 || (to_pitch == region.width && from_pitch == region.width)) {
    check(cudaMemcpyAsync(to, from, region.width * region.rows, kind, stream), "a transfer");
  } else if (std::max(to_pitch, from_pitch) <= context().properties.memPitch) {
    check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, region.width, region.rows, kind, stream),
          "a transfer");
  } else {
    for (std::size_t row = 0; row < region.rows; ++row) {
      check(cudaMemcpyAsync(to + row * to_pitch, from + row * from_pitch, region.width, kind, stream),
            "a transfer");
    }
  }
}

void queue_through(const Lane& lane, const Lane::Slot& slot, Region piece, Direction direction) {
  piece.host = slot.data;
  piece.host_pitch = piece.width;
  queue_copy(piece, direction, lane.stream);
  slot.done.record(lane.stream);
}

void send(const Lane& lane, Pieces& pieces) {
  for (std::size_t turn = 0; const std::optional<Region> piece = pieces.take(); ++turn) {
    const Lane::Slot& slot = lane.slots[turn % 2];
    slot.done.wait();
    for (std::size_t row = 0; row < piece->rows; ++row) {
      std::memcpy(slot.data + row * piece->width, piece->host + row * piece->host_pitch, piece->width);
    }
    queue_through(lane, slot, *piece, Direction::to_gpu);
  }
}

void receive(const Lane& lane, Pieces& pieces) {
  std::optional<Region> arriving;
  for (std::size_t turn = 0; turn == 0 || arriving; ++turn) {
    const std::optional<Region> next = pieces.take();
    if (next) queue_through(lane, lane.slots[turn % 2], *next, Direction::to_host);
    if (arriving) {
      const Lane::Slot& slot = lane.slots[(turn + 1) % 2];
      slot.done.wait();
      for (std::size_t row = 0; row < arriving->rows; ++row) {
        std::memcpy(arriving->host + row * arriving->host_pitch, slot.data + row * arriving->width,
                    arriving->width);
      }
    }
    arriving = next;
  }
}

void stage(const Region& region, Direction direction, cudaStream_t stream) {
  static auto* const lanes = new std::deque<Lane>;
  Pieces pieces(region);
  const std::size_t count = std::min<std::size_t>(
      pieces.count(), std::min(context().host.thread_count(), context().knob(Knob::transfer_threads)));
  while (lanes->size() < count) lanes->emplace_back();
  for (std::size_t i = 0; i < count; ++i) order_streams(stream, (*lanes)[i].stream);
  context().host.parallel_for(static_cast<std::int64_t>(count), [&](std::int64_t i) {
    const DeviceScope scope;
    (direction == Direction::to_gpu ? send : receive)((*lanes)[i], pieces);
  });
  for (std::size_t i = 0; i < count; ++i) order_streams((*lanes)[i].stream, stream);
}

Region whole_of(backend::HostBytes bytes, const void* address) {
  return {static_cast<char*>(bytes.data),
          static_cast<char*>(const_cast<void*>(address)),
          bytes.size,
          1,
          bytes.size,
          bytes.size,
          bytes.pinned};
}

}  // namespace

void transfer(const Region& region, Direction direction, cudaStream_t stream) {
  if (region.pinned) return queue_copy(region, direction, stream);
  if (region.width * region.rows >= smallest_staged) return stage(region, direction, stream);
  queue_copy(region, direction, stream);
  // Someone else may have pinned the memory, and the copy would then still be under way.
  cudaPointerAttributes attributes = {};
  check(cudaPointerGetAttributes(&attributes, region.host), "a transfer");
  if (direction == Direction::to_host || attributes.type != cudaMemoryTypeUnregistered) {
    check(cudaStreamSynchronize(stream), "queued work");
  }
}

void upload(void* address, backend::HostBytes source) {
  transfer(whole_of(source, address), Direction::to_gpu, context().stream);
  if (source.pinned) synchronize();
}

void download(backend::HostBytes destination, const void* address) {
  transfer(whole_of(destination, address), Direction::to_host, context().stream);
  if (destination.pinned) synchronize();
}

bool pin(void* data, std::size_t bytes) noexcept {
  const DeviceScope scope;
  if (cudaHostRegister(data, bytes, 0) == cudaSuccess) return true;
  cudaGetLastError();
  return false;
}

void unpin(void* data) noexcept {
  if (!is_usable()) return;
  const DeviceScope scope;
  if (cudaHostUnregister(data) != cudaSuccess) cudaGetLastError();
}

}  // namespace ambidex::cuda
