#include "engine/graph/buffer.hpp"

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "cpu/runtime/memory.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/counters.hpp"
#include "engine/runtime/gpu.hpp"
#include "engine/runtime/trace.hpp"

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

Counters& counters() {
  static Counters totals;
  return totals;
}

Buffer::Buffer(void* start, std::size_t bytes, const Memory& source)
    : bytes_(bytes), foreign_(std::make_unique<Memory>(source)), home_(source.device) {
  if (home_ == Device::gpu) {
    gpu_ = &require_gpu("borrow");
    device_ = start;
  } else {
    host_ = start;
  }
}

Buffer::~Buffer() { clear(); }

void Buffer::clear() noexcept {
  free_device();  // First, because an eviction on another thread may be making a host copy.
  free_host();
}

void Buffer::keep_only(Device side) noexcept {
  if (side == Device::gpu) {
    free_host();
  } else {
    free_device();
  }
}

void Buffer::free_host() noexcept {
  if (foreign_ != nullptr && home_ == Device::cpu) return;
  void* data = host_.load(std::memory_order_acquire);
  host_.store(nullptr, std::memory_order_relaxed);
  if (data != local_) cpu::release(data, bytes_);
}

void Buffer::free_device() noexcept {
  if (gpu_ == nullptr || (foreign_ != nullptr && home_ == Device::gpu)) return;
  const ListLock lock;
  if (device_ == nullptr) return;
  unlink();
  gpu_->release(std::exchange(device_, nullptr), bytes_);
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

void* Buffer::new_host_memory() { return bytes_ <= local_capacity ? local_ : cpu::allocate(bytes_); }

void* Buffer::allocate_on_host(std::string_view operation) {
  void* data = new_host_memory();
  if (data == nullptr) check(operation, no_host_memory(bytes_));
  host_.store(data, std::memory_order_release);
  return data;
}

backend::HostBytes Buffer::host_bytes(const backend::GpuBackend& gpu) const {
  return for_transfer(address(Device::cpu), bytes_, gpu, foreign_ == nullptr);
}

Status Buffer::copy_to_host() {
  if (device_ != nullptr && gpu_ != running_gpu()) {
    return {Status::Code::failed,
            text("the array lies on the GPU, which is unavailable: {}", no_gpu_reason())};
  }
  if (device_ != nullptr) {
    if (Status status = finish_work_before_copy(*gpu_); !status.ok()) return status;
  }
  void* data = new_host_memory();
  if (data == nullptr) return no_host_memory(bytes_);
  if (device_ != nullptr) {
    const Stopwatch stopwatch(counters().copy_seconds);
    if (Status status = gpu_->download(for_transfer(data, bytes_, *gpu_, true), device_); !status.ok()) {
      if (data != local_) cpu::release(data, bytes_);
      return status;
    }
    ++counters().downloads;
    counters().downloaded_bytes += bytes_;
  }
  host_.store(data, std::memory_order_release);
  return {};
}

Status Buffer::reserve_on_gpu() {
  gpu_ = running_gpu();
  void* address = nullptr;
  if (Status status = gpu_->allocate(bytes_, &address); !status.ok()) return status;
  const ListLock lock;
  device_ = address;
  link_as_newest();
  return {};
}

Status Buffer::copy_to_gpu() {
  if (Status status = reserve_on_gpu(); !status.ok() || !is_on(Device::cpu) || bytes_ == 0) return status;
  Status status = finish_work_before_copy(*gpu_);
  const Stopwatch stopwatch(counters().copy_seconds);
  if (status.ok()) status = gpu_->upload(device_, host_bytes(*gpu_));
  if (status.ok() && is_tracing()) status = gpu_->synchronize();
  if (!status.ok()) {
    free_device();
    return status;
  }
  ++counters().uploads;
  counters().uploaded_bytes += bytes_;
  return {};
}

Status Buffer::bring_to(Device side) {
  if (const std::optional<void*> stream = foreign_stream(); stream && gpu_ == running_gpu()) {
    if (Status status = gpu_->order_streams(*stream, gpu_->stream); !status.ok()) return status;
  }
  if (!is_on(side)) return side == Device::gpu ? copy_to_gpu() : copy_to_host();
  if (side == Device::gpu && foreign_ == nullptr) {
    const ListLock lock;
    unlink();
    link_as_newest();
  }
  return {};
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

void Buffer::save_all_to_host() {
  const ListLock lock;
  for (Buffer* buffer = oldest; buffer != nullptr; buffer = buffer->newer_) {
    if (!buffer->is_on(Device::cpu) && !buffer->is_exposed()) static_cast<void>(buffer->copy_to_host());
  }
}

bool Buffer::evict(std::size_t bytes) {
  const ListLock lock;
  std::size_t freed = 0;
  for (Buffer* next = oldest; next != nullptr && freed < bytes;) {
    Buffer& buffer = *std::exchange(next, next->newer_);
    if (buffer.holds_.load(std::memory_order_acquire) > 0 || buffer.is_exposed()) continue;
    if (!buffer.is_on(Device::cpu) && !buffer.copy_to_host().ok()) continue;
    buffer.unlink();
    buffer.gpu_->release(std::exchange(buffer.device_, nullptr), buffer.bytes_);
    freed += buffer.bytes_;
    ++counters().evictions;
  }
  return freed > 0;
}

}  // namespace ambidex::engine
