#pragma once

#include <cstdint>

namespace ambidex::cpu {

/// How many of `size` bytes are not zero.
std::int64_t count_flags(const std::uint8_t* flags, std::int64_t size);

}  // namespace ambidex::cpu
