// The parts of the .npy format that .npz files and distributed matrices reuse.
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

struct NpyHeader {
  DType dtype = DType::float64;
  bool is_half = false;  ///< The file holds float16, and `dtype` is float32.
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
  std::int64_t data_offset = 0;
};

/// Fails unless all the elements that it declares follow it.
NpyHeader read_npy_header(const Source& source, const NpyBytes& bytes);

/// Turns the file's bytes into elements where they lie. Halves need twice the room.
void make_native(const NpyHeader& header, std::span<char> bytes);

Array read_npy(Source& source, const NpyBytes& bytes);

/// All that comes before the elements, which follow in row-major order.
std::string npy_header(const Array& array);
std::string npy_header(DType dtype, const Shape& shape);
/// The same for a type as NumPy spells it, such as "<f8".
std::string npy_header(std::string_view type, const Shape& shape);

}  // namespace ambidex::io
