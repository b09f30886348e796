// Writing one dense or sparse array as a version 5 .mat file, which MATLAB, Octave and SciPy all read.
#include <algorithm>
#include <limits>

#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "base/dtypes.hpp"
#include "base/text.hpp"
#include "io/access/messages.hpp"
#include "io/binary.hpp"
#include "io/formats.hpp"
#include "io/mat/format.hpp"
#include "io/text/characters.hpp"
#include "ops/sparse/matrix/storage.hpp"

namespace ambidex::io {
namespace {

constexpr std::int64_t most_bytes = std::numeric_limits<std::int32_t>::max();

std::string tag(MatData type, std::size_t bytes) {
  std::string result;
  append(result, static_cast<std::uint32_t>(type), static_cast<std::uint32_t>(bytes));
  return result;
}

/// Every part ends on a multiple of eight bytes.
std::string padding(std::size_t bytes) { return std::string(-bytes % 8, '\0'); }

std::string part(MatData type, const std::string& bytes) {
  return tag(type, bytes.size()) + bytes + padding(bytes.size());
}

bool is_variable_name(const std::string& name) {
  constexpr std::size_t longest = 63;
  return !name.empty() && name.size() <= longest && is_letter(name[0]) &&
         std::all_of(name.begin(), name.end(),
                     [](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
}

const MatType& stored_type(DType dtype) {
  return *find_mat_type(&MatType::dtype, dtype == DType::boolean ? DType::uint8 : real_type(dtype));
}

/// `parts`, followed by the real and any imaginary parts of `values`.
std::vector<Array> with_values(std::vector<Array> parts, const Array& values) {
  parts.push_back(is_complex(values.dtype()) ? real(values) : values);
  if (is_complex(values.dtype())) parts.push_back(imag(values));
  return parts;
}

void require_mat_size(const Destination& destination, const Shape& shape, double bytes,
                      std::string_view other_format) {
  if (bytes <= most_bytes && std::ranges::max(shape) <= most_bytes) return;
  destination.fail(text("a .mat file holds under 2 GiB an array, but shape {} takes {}. Save it as {}",
                        to_string(shape), describe_bytes(bytes), other_format));
}

struct Variable {
  std::string name;
  std::uint32_t class_number;
  DType dtype;
  Shape shape;
  std::vector<Array> parts;
  std::uint32_t sparse_entries = 0;
};

void write_variable(Destination& destination, const Variable& variable) {
  if (!is_variable_name(variable.name))
    destination.fail(text("{} is not a MATLAB name: a letter, then up to 62 letters, digits or '_'",
                          quote(variable.name)));
  std::string flags;
  append(flags,
         variable.class_number | (is_complex(variable.dtype) ? mat_complex_flag : 0) |
             (variable.dtype == DType::boolean ? mat_logical_flag : 0),
         variable.sparse_entries);
  std::string extents;
  for (const std::int64_t extent : variable.shape) append(extents, static_cast<std::int32_t>(extent));
  const std::string description =
      part(MatData::uint32, flags) + part(MatData::int32, extents) + part(MatData::int8, variable.name);
  const auto bytes_in = [](const Array& values) {
    return static_cast<std::size_t>(values.size()) * itemsize(values.dtype());
  };
  std::size_t total = description.size();
  for (const Array& values : variable.parts) total += 8 + bytes_in(values) + padding(bytes_in(values)).size();
  require_mat_size(destination, variable.shape, static_cast<double>(total),
                   variable.class_number == mat_sparse_class ? ".npz" : ".npy");

  std::string header = "MATLAB 5.0 MAT-file, written by Ambidex";
  header.resize(mat_header_bytes - 4, ' ');
  append(header, std::uint16_t{0x100}, 'I', 'M');
  destination.write(header + tag(MatData::matrix, total) + description);
  for (const Array& values : variable.parts) {
    destination.write(tag(stored_type(values.dtype()).data, bytes_in(values)));
    destination.write_block(PackedElements(transpose(values)).bytes());
    destination.write(padding(bytes_in(values)));
  }
}

}  // namespace

void write_mat(Destination& destination, const Array& array, const std::string& name) {
  const Array matrix = array.ndim() >= 2 ? array : reshape(array, {array.size(), 1});
  write_variable(destination, {name, stored_type(matrix.dtype()).class_number, matrix.dtype(), matrix.shape(),
                               with_values({}, matrix)});
}

/// MATLAB's sparse matrices are compressed columns in double precision, with room for one entry at least.
void write_mat(Destination& destination, const sparse::CsrArray& a, const std::string& name) {
  require_mat_size(destination, a.shape(),
                   4 * static_cast<double>(a.shape()[1]) + 12 * static_cast<double>(a.nnz()), ".npz");
  const sparse::CsrArray columns = ops::transposed_once(a);
  const Array values = astype(columns.data(), result_type(a.dtype(), DType::float64));
  write_variable(destination, {name, mat_sparse_class, a.dtype(), a.shape(),
                               with_values({columns.indices(), columns.indptr()}, values),
                               static_cast<std::uint32_t>(std::max<std::int64_t>(a.nnz(), 1))});
}

}  // namespace ambidex::io
