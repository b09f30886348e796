// What the binary formats share. Like the rest of the library, they take the machine to be little-endian.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "ambidex/interop.hpp"

namespace ambidex::io {

static_assert(std::endian::native == std::endian::little);

/// Appends each number's bytes.
template <std::integral... Fields>
void append(std::string& bytes, Fields... fields) {
  (bytes.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
}

/// The 32-bit number at `offset`, which the caller has checked to lie within `bytes`.
inline std::uint32_t word_at(std::string_view bytes, std::size_t offset, bool big_endian = false) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return big_endian ? __builtin_bswap32(word) : word;
}

/// An array's elements in host memory, in row-major order.
class PackedElements {
 public:
  explicit PackedElements(const Array& array) {
    if (array.size() == 0) return;
    memory_ = inspect(contiguous(array), Device::cpu);
    bytes_ = {static_cast<const char*>(memory_.data),
              static_cast<std::size_t>(array.size()) * itemsize(array.dtype())};
  }
  std::string_view bytes() const { return bytes_; }

 private:
  Memory memory_;
  std::string_view bytes_;
};

}  // namespace ambidex::io
