// Copies between the host and the GPU.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "backend/gpu.hpp"

namespace ambidex::cuda {

enum class Direction { to_gpu, to_host };

/// `rows` runs of `width` bytes, which lie a pitch apart on each side.
struct Region {
  char* host;
  char* device;
  std::size_t width;
  std::size_t rows;
  std::size_t host_pitch;
  std::size_t device_pitch;
  bool pinned;
};

/// Copies in the order of `stream`. For pinned memory it only queues the copy. For other memory it returns
/// when the host's side is done with.
void transfer(const Region& region, Direction direction, cudaStream_t stream);

void upload(void* address, backend::HostBytes source);
void download(backend::HostBytes destination, const void* address);

bool pin(void* data, std::size_t bytes) noexcept;
void unpin(void* data) noexcept;

}  // namespace ambidex::cuda
