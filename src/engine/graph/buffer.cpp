#include "engine/graph/buffer.hpp"

#include "base/text.hpp"
#include "cpu/runtime/memory.hpp"
#include "engine/graph/lock.hpp"

namespace ambidex::engine {
namespace {

using backend::Status;

// The buffers that own GPU memory, by last use.
Buffer* newest = nullptr;
Buffer* oldest = nullptr;

backend::HostBytes for_transfer(void* data, std::size_t bytes, const backend::GpuBackend& gpu, bool ours) {
  const bool may_pin = ours && settings().enabled(Feature::pinning);
  return {data, bytes, may_pin && cpu::prepare_for_transfer(data, {gpu.pin, gpu.unpin})};
}

Status no_host_memory(std::size_t bytes) {
  return {Status::Code::out_of_memory,
          text("no host memory for an array of {}. This machine has {}, and other arrays hold {}",
               describe_bytes(static_cast<double>(bytes)),
               describe_bytes(static_cast<double>(cpu::physical_memory())),
               describe_bytes(static_cast<double>(cpu::memory_use().in_use)))};
}

}  // namespace

Buffer::Buffer(void* start, std::size_t bytes, const Memory& source, const backend::GpuBackend* gpu)
    : host_{bytes}, foreign_(std::make_unique<Memory>(source)), home_(source.device) {
  if (home_ == Device::gpu) {
    gpu_ = gpu;
    device_ = start;
  } else {
    host_.data = start;
  }
}

Buffer::~Buffer() { clear(); }

void* Buffer::address_for_reading(OffsetRange range, DType dtype) const {
  const auto size = static_cast<std::int64_t>(itemsize(dtype));
  auto* start = static_cast<char*>(queued_address());
  if (is_queued()) host_queue::run_for({start + range.begin * size, start + range.end * size});
  return start;
}

void Buffer::clear() noexcept {
  free_device();  // First, because an eviction on another thread may be making a host copy.
  free_host();
}

void Buffer::keep_only(Device side) noexcept {
  summary.reset();
  if (side == Device::gpu) {
    free_host();
  } else {
    free_device();
  }
}

void Buffer::free_host() noexcept {
  if (foreign_ != nullptr && home_ == Device::cpu) return;
  void* data = host_.data.load(std::memory_order_acquire);
  host_.data.store(nullptr, std::memory_order_relaxed);
  if (data != local_ && !(is_queued() && host_queue::keep_memory_of(host_))) cpu::release(data, bytes());
}

void Buffer::free_device() noexcept {
  if (gpu_ == nullptr || (foreign_ != nullptr && home_ == Device::gpu)) return;
  const ListLock lock;
  if (device_ == nullptr) return;
  unlink();
  gpu_->release(std::exchange(device_, nullptr), bytes());
}

void Buffer::link_as_newest() {
  older_ = newest;
  newer_ = nullptr;
  (newest != nullptr ? newest->newer_ : oldest) = this;
  newest = this;
}

void Buffer::unlink() noexcept {
  (newer_ != nullptr ? newer_->older_ : newest) = older_;
  (older_ != nullptr ? older_->newer_ : oldest) = newer_;
}

void* Buffer::new_host_memory() {
  constexpr std::size_t little = 64 << 10;
  if (bytes() <= local_capacity) return local_;
  if (bytes() > little) host_queue::make_room();
  return cpu::allocate(bytes());
}

void* Buffer::allocate_on_host(std::string_view operation) {
  void* data = new_host_memory();
  if (data == nullptr) throw OutOfMemory(text("{}: {}", operation, no_host_memory(bytes()).message));
  host_.data.store(data, std::memory_order_release);
  return data;
}

backend::HostBytes Buffer::host_bytes(const backend::GpuBackend& gpu) const {
  return for_transfer(address(Device::cpu), bytes(), gpu, foreign_ == nullptr);
}

Status Buffer::copy_to_host() {
  void* data = new_host_memory();
  if (data == nullptr) return no_host_memory(bytes());
  if (device_ != nullptr) {
    if (Status status = gpu_->download(for_transfer(data, bytes(), *gpu_, true), device_); !status.ok()) {
      if (data != local_) cpu::release(data, bytes());
      return status;
    }
  }
  host_.data.store(data, std::memory_order_release);
  return {};
}

Status Buffer::reserve_on(const backend::GpuBackend& gpu) {
  gpu_ = &gpu;
  summary.reset();
  void* address = nullptr;
  if (Status status = gpu.allocate(bytes(), &address); !status.ok()) return status;
  const ListLock lock;
  device_ = address;
  link_as_newest();
  return {};
}

void Buffer::note_gpu_use() {
  if (foreign_ != nullptr) return;
  const ListLock lock;
  unlink();
  link_as_newest();
}

std::optional<void*> Buffer::foreign_stream() const {
  if (foreign_ == nullptr || home_ != Device::gpu) return std::nullopt;
  return foreign_->stream;
}

void Buffer::begin_loan(Device side) {
  keep_only(side);
  home_ = side;
  loans_.fetch_add(1, std::memory_order_release);
}

int Buffer::evict(std::size_t bytes, FunctionRef<void(Buffer&)> save) {
  const ListLock lock;
  std::size_t freed = 0;
  int count = 0;
  for (Buffer* next = oldest; next != nullptr && freed < bytes;) {
    Buffer& buffer = *std::exchange(next, next->newer_);
    if (buffer.holds_.load(std::memory_order_acquire) > 0 || buffer.is_exposed()) continue;
    if (!buffer.is_on(Device::cpu)) save(buffer);
    if (!buffer.is_on(Device::cpu)) continue;
    buffer.unlink();
    buffer.gpu_->release(std::exchange(buffer.device_, nullptr), buffer.bytes());
    freed += buffer.bytes();
    ++count;
  }
  return freed > 0 ? count : 0;
}

void Buffer::save_all(FunctionRef<void(Buffer&)> save) {
  const ListLock lock;
  for (Buffer* buffer = oldest; buffer != nullptr; buffer = buffer->newer_) {
    if (!buffer->is_on(Device::cpu) && !buffer->is_exposed()) save(*buffer);
  }
}

}  // namespace ambidex::engine
