// The fused kernels of the library's own algorithms, which src/prebuild/ compiles at build time. They lie
// within the module as a run of records: a header, the kernel's key and its code, each padded to a multiple
// of `prebuilt_alignment`. Only the build that wrote them reads them, so the layout needs no version.
#pragma once

#include <cstdint>
#include <string_view>

namespace ambidex::cuda {

inline constexpr std::int64_t prebuilt_alignment = 16;

struct alignas(prebuilt_alignment) PrebuiltHeader {
  std::int32_t architecture;
  std::uint32_t key_bytes;
  std::uint32_t code_bytes;
  std::uint32_t unused = 0;
};

/// Machine code that runs on a card of `architecture`, or nothing. `key` is the kernel's `kernel_key`.
std::string_view prebuilt_code(std::string_view key, int architecture);

}  // namespace ambidex::cuda
