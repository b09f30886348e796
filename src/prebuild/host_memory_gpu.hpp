// A GPU's function table over host memory and the CPU back end, for programs that must follow the engine's
// GPU path on a machine without a card.
#pragma once

#include <cstdlib>
#include <cstring>

#include "backend/gpu.hpp"
#include "cpu/runtime/cpu_backend.hpp"

namespace ambidex::backend {

/// The alignment of a real card's allocations, on which the form of a kernel depends.
inline constexpr std::size_t gpu_alignment = 256;

/// It describes itself as an H100, and has no streamed product.
inline GpuBackend host_memory_gpu() {
  GpuBackend table = {};
  table.compute = cpu::table();
  table.info = {"Stand-in", "9.0", "13.0", 132, std::size_t{80} << 30};
  table.card = {"Stand-in", 90, 132 * 128, 1.78e9, 3e12};
  table.allocate = [](std::size_t bytes, void** address) noexcept {
    *address = std::aligned_alloc(gpu_alignment, (bytes / gpu_alignment + 1) * gpu_alignment);
    return Status{*address != nullptr ? Status::Code::ok : Status::Code::out_of_memory};
  };
  table.release = [](void* address, std::size_t) noexcept { std::free(address); };
  table.trim = []() noexcept {};
  table.upload = [](void* address, HostBytes source) noexcept {
    std::memcpy(address, source.data, source.size);
    return Status{};
  };
  table.download = [](HostBytes target, const void* address) noexcept {
    std::memcpy(target.data, address, target.size);
    return Status{};
  };
  table.pin = [](void*, std::size_t) noexcept { return false; };
  table.unpin = [](void*) noexcept {};
  table.synchronize = []() noexcept { return Status{}; };
  table.order_streams = [](void*, void*) noexcept { return Status{}; };
  table.state = []() noexcept { return GpuState{}; };
  table.begin_range = [](const char*) noexcept {};
  table.end_range = []() noexcept {};
  return table;
}

}  // namespace ambidex::backend
