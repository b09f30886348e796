// The parts of the .npy format that .npz files reuse.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "io/access/source.hpp"

namespace ambidex::io {

/// The bytes of one array: a whole file, or a member of an archive.
struct NpyBytes {
  std::int64_t size;
  FunctionRef<void(std::int64_t offset, std::span<char> bytes)> read;
  bool is_stream;  ///< Whether reads must follow one another, on one thread.
};

Array read_npy(Source& source, const NpyBytes& bytes);

/// All that comes before the elements, which follow in row-major order.
std::string npy_header(const Array& array);
/// The same for a type as NumPy spells it, such as "<f8".
std::string npy_header(std::string_view type, const Shape& shape);

}  // namespace ambidex::io
