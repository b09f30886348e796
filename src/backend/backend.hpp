// The function tables through which the engine drives a device.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ambidex/device.hpp"
#include "backend/calls.hpp"
#include "backend/decompositions.hpp"
#include "backend/program.hpp"
#include "backend/signals.hpp"
#include "backend/status.hpp"
#include "base/function_ref.hpp"
#include "base/settings.hpp"

namespace ambidex::backend {

struct Grids;

/// The work that both devices do, on their own memory. GPU calls may return before the work is done; it
/// runs in the order of the calls. The engine makes one call at a time, from any thread.
struct Backend {
  Status (*run)(const Launch& launch) noexcept;
  Status (*matmul)(const Product& product) noexcept;

  /// `zero_pivots` gets, for each matrix, the column of its first zero pivot counted from 1, or 0.
  Status (*lu_factor)(const LuFactors& lu, std::int32_t* zero_pivots) noexcept;
  /// Overwrites the column-major right-hand sides with the solutions.
  Status (*lu_solve)(const LuFactors& lu, Transpose transpose, const Matrices& rhs) noexcept;
  /// The same by Householder QR, from the column-major matrices themselves, which it destroys.
  Status (*qr_solve)(const Matrices& matrices, const Matrices& rhs) noexcept;
  /// Inverts column-major matrices in place, by Gauss-Jordan elimination with partial pivoting, or declines.
  /// A zero pivot leaves values that are not finite.
  Status (*invert)(const Matrices& matrices) noexcept;
  Status (*solve_small)(const SmallSystems& systems) noexcept;

  Status (*sort)(const Sort& sort) noexcept;
  Status (*scan)(const Scan& scan) noexcept;
  Status (*scatter)(const Scatter& scatter) noexcept;
  Status (*compact)(const Compact& compact) noexcept;

  Decompositions decompositions;
  Signals signals;
  const Grids* grids;
};

/// Host memory on its way to or from the GPU.
struct HostBytes {
  void* data;
  std::size_t size;
  bool pinned;
};

/// What the GPU has paid for once, and what it holds.
struct GpuState {
  bool blas_loaded = false;
  bool solver_loaded = false;
  bool fft_loaded = false;
  std::uint64_t compilations = 0;
  std::size_t bytes_in_use = 0;
  std::size_t peak_bytes = 0;  ///< Since the last `trim`.
  std::uint64_t split_products = 0;
  std::uint64_t small_products = 0;
  std::uint64_t medium_products = 0;
  std::uint64_t planned_products = 0;
  std::uint64_t emulated_products = 0;
  double load_seconds = 0;     ///< Spent on starting NVIDIA's libraries.
  double compile_seconds = 0;  ///< Spent on compiling kernels, or fetching them from the disk.
};

/// Peak rates, worked out from the card's properties.
struct GpuRates {
  double memory_bytes_per_second = 0;
  double float32_flops = 0;
  double float64_flops = 0;
};

/// A device with memory of its own. `release` and `unpin` may be called from any thread at any time.
struct GpuBackend {
  Backend compute;
  GpuInfo info;
  GpuRates rates;

  Status (*allocate)(std::size_t bytes, void** address) noexcept;
  void (*release)(void* address, std::size_t bytes) noexcept;
  /// Gives cached memory back to the driver.
  void (*trim)() noexcept;

  /// Both return when the host memory is free to be used again.
  Status (*upload)(void* address, HostBytes source) noexcept;
  Status (*download)(HostBytes destination, const void* address) noexcept;
  bool (*pin)(void* data, std::size_t bytes) noexcept;
  void (*unpin)(void* data) noexcept;

  /// Returns when the host memory is free to be used again.
  Status (*streamed_product)(const StreamedProduct& product) noexcept;

  Status (*synchronize)() noexcept;
  /// The stream that all work is queued on, and a way to make one stream wait for another.
  void* stream;
  Status (*order_streams)(void* first, void* then) noexcept;

  GpuState (*state)() noexcept;
  /// Mark a stretch of the calling thread for NVTX tools.
  void (*begin_range)(const char* name) noexcept;
  void (*end_range)() noexcept;
};

/// What the core library does for the CUDA module.
struct HostServices {
  const Settings* settings;
  int (*thread_count)();
  void (*parallel_for)(std::int64_t count, FunctionRef<void(std::int64_t)> body);
};

/// Raised whenever a type in this folder changes, so that a module from another build is refused.
inline constexpr std::uint32_t interface_version = 5;

/// The CUDA module's one export. On failure it returns null and points `reason` at a lasting message.
using OpenGpu = const GpuBackend* (*)(std::uint32_t version, const HostServices* host, const char** reason);
inline constexpr const char* open_gpu_symbol = "ambidex_open_gpu";

}  // namespace ambidex::backend
