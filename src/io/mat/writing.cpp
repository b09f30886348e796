// Writing one array as a version 5 .mat file, which MATLAB, Octave and SciPy all read.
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

}  // namespace

void write_mat(Destination& destination, const Array& array, const std::string& name) {
  if (!is_variable_name(name))
    destination.fail(
        text("{} is not a MATLAB name: a letter, then up to 62 letters, digits or '_'", quote(name)));
  const Array matrix = array.ndim() >= 2 ? array : reshape(array, {array.size(), 1});
  const DType dtype = matrix.dtype();
  const MatType& type =
      *find_mat_type(&MatType::dtype, dtype == DType::boolean ? DType::uint8 : real_type(dtype));

  std::string flags;
  append(flags,
         type.class_number | (is_complex(dtype) ? mat_complex_flag : 0) |
             (dtype == DType::boolean ? mat_logical_flag : 0),
         std::uint32_t{0});
  std::string extents;
  for (const std::int64_t extent : matrix.shape()) append(extents, static_cast<std::int32_t>(extent));
  const std::string description =
      part(MatData::uint32, flags) + part(MatData::int32, extents) + part(MatData::int8, name);
  const std::size_t part_bytes = static_cast<std::size_t>(matrix.size()) * itemsize(type.dtype);
  const std::size_t total =
      description.size() + (is_complex(dtype) ? 2 : 1) * (8 + part_bytes + padding(part_bytes).size());
  if (total > most_bytes || *std::max_element(matrix.shape().begin(), matrix.shape().end()) > most_bytes) {
    destination.fail(text("a .mat file holds under 2 GiB an array, but shape {} takes {}. Save it as .npy",
                          to_string(matrix.shape()), describe_bytes(static_cast<double>(total))));
  }

  std::string header = "MATLAB 5.0 MAT-file, written by Ambidex";
  header.resize(mat_header_bytes - 4, ' ');
  append(header, std::uint16_t{0x100}, 'I', 'M');
  destination.write(header + tag(MatData::matrix, total) + description);
  const auto write_part = [&](const Array& values) {
    destination.write(tag(type.data, part_bytes));
    destination.write_block(PackedElements(transpose(values)).bytes());
    destination.write(padding(part_bytes));
  };
  write_part(is_complex(dtype) ? real(matrix) : matrix);
  if (is_complex(dtype)) write_part(imag(matrix));
}

}  // namespace ambidex::io
