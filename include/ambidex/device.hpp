// Where work runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ambidex {

enum class Device : std::uint8_t {
  automatic,  ///< Whichever should finish first, with copies and start-up counted.
  cpu,
  gpu,
};

/// "auto", "cpu" or "gpu".
std::string_view to_string(Device device);

/// The inverse of `to_string`. Throws ValueError for any other name.
Device parse_device(std::string_view name);

/// Pins the operations that this thread calls while the object lives, even those evaluated later.
/// Pinning an unavailable GPU throws DeviceError with the reason.
class [[nodiscard]] Use {
 public:
  explicit Use(Device device);
  ~Use();
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;

 private:
  std::optional<Device> outer_;
};

/// This thread's innermost `Use`, or else the value of AMBIDEX_DEVICE, or else `automatic`.
Device current_device();

/// Whether work can run on a GPU. The first call starts CUDA.
bool gpu_available();

/// Returns cached memory to the system, on both devices. Arrays keep their values.
void trim_memory();

struct GpuInfo {
  std::string name;
  std::string compute_capability;  ///< Such as "9.0".
  std::string driver;              ///< The newest CUDA version that the driver supports.
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
};

struct Info {
  std::string version;
  std::string cpu;
  int threads = 0;
  std::string simd;         ///< "avx512", "avx2" or "baseline".
  std::string blas;         ///< The library and its version.
  std::string blas_kernel;  ///< The processor family that the library's kernels are tuned for.
  std::optional<GpuInfo> gpu;
  std::string no_gpu_reason;  ///< Empty when there is a GPU.
  std::string profile;        ///< The path of the measured profile in use. Empty when costs are estimated.
};

/// Describes this machine as the library sees it. The first call starts CUDA.
Info info();

}  // namespace ambidex
