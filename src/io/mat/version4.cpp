// Version 4 of the .mat format. A variable is five words, its name, its real parts and any imaginary ones.
#include "ambidex/elementwise.hpp"
#include "base/text.hpp"
#include "io/access/limits.hpp"
#include "io/binary.hpp"
#include "io/mat/assembly.hpp"
#include "io/mat/versions.hpp"

namespace ambidex::io {
namespace {

constexpr std::int64_t version4_header_bytes = 20;

struct Version4Header {
  enum class Kind { full, text, sparse };

  Kind kind;
  DType stored;
  bool big_endian;
  std::int64_t rows;
  std::int64_t columns;
  bool has_imaginary_parts;
  std::int64_t name_bytes;

  double data_bytes() const { return bytes_of({rows, columns}, stored) * (has_imaginary_parts ? 2 : 1); }
};

std::optional<Version4Header> parse_version4_header(std::string_view bytes) {
  if (std::ssize(bytes) < version4_header_bytes) return std::nullopt;
  // The first word's decimal digits are the byte order, a zero, the element type and the kind of matrix.
  const bool big_endian = word_at(bytes, 0) >= 1000;
  const auto field = [&](std::size_t i) { return word_at(bytes, 4 * i, big_endian); };
  const std::uint32_t type = field(0) - (big_endian ? 1000 : 0);
  constexpr DType types[] = {DType::float64, DType::float32, DType::int32,
                             DType::int16,   DType::uint16,  DType::uint8};
  constexpr std::uint32_t longest_name = 4096;
  if (type / 10 >= std::size(types) || type % 10 > 2 || field(3) > 1 || field(4) == 0 ||
      field(4) > longest_name)
    return std::nullopt;
  const auto kind = static_cast<Version4Header::Kind>(type % 10);
  // A sparse matrix keeps its imaginary parts in a fourth column, whatever the flag says.
  const bool has_imaginary_parts = field(3) == 1 && kind != Version4Header::Kind::sparse;
  return {{kind, types[type / 10], big_endian, field(1), field(2), has_imaginary_parts, field(4)}};
}

/// Each row of the stored matrix is one entry: its row and column from 1, and its parts. The last is the
/// shape.
Contents read_version4_sparse(const Source& source, const Version4Header& header,
                              FunctionRef<Array(std::int64_t first, std::int64_t count)> numbers) {
  if (header.rows == 0 || (header.columns != 3 && header.columns != 4))
    source.fail("it is damaged: a sparse matrix needs three or four columns of entries");
  const auto positions = [&](std::int64_t column) {
    return (astype(numbers(column * header.rows, header.rows), DType::float64) - 1).to_vector<std::int64_t>();
  };
  const std::vector<std::int64_t> rows = positions(0);
  std::vector<std::int64_t> columns = positions(1);
  for (const std::int64_t last : {rows.back(), columns.back()}) {
    if (last < -1 || last == INT64_MAX) source.fail("it is damaged: its sparse shape is impossible");
  }
  const Shape shape = {rows.back() + 1, columns.back() + 1};
  columns.pop_back();
  std::optional<Array> imaginary;
  if (header.columns == 4) imaginary = numbers(3 * header.rows, header.rows);
  const DType dtype = mat_result_type(DType::float64, imaginary.has_value(), false);
  return from_coordinates(source, shape, rows, columns,
                          combine_parts(numbers(2 * header.rows, header.rows), imaginary, dtype));
}

/// Every matrix of this version is of class double, whichever type its elements are stored in.
Contents read_version4(const Source& source, const Version4Header& header, std::int64_t offset) {
  const auto numbers = [&](std::int64_t first, std::int64_t count) {
    return stored_numbers(header.stored, count, header.big_endian, [&](std::span<char> bytes) {
      source.read(offset + first * static_cast<std::int64_t>(itemsize(header.stored)), bytes);
    });
  };
  if (header.kind == Version4Header::Kind::text) refuse_mat_class(source, "char");
  if (header.kind == Version4Header::Kind::sparse) return read_version4_sparse(source, header, numbers);
  const Shape shape = {header.rows, header.columns};
  const DType dtype = mat_result_type(DType::float64, header.has_imaginary_parts, false);
  require_room(source, shape, dtype);
  const std::int64_t count = header.rows * header.columns;
  std::optional<Array> imaginary;
  if (header.has_imaginary_parts) imaginary = numbers(count, count);
  return from_column_major(combine_parts(numbers(0, count), imaginary, dtype), shape);
}

}  // namespace

bool is_mat_version4(const Source& source) {
  return parse_version4_header(source.peek(0, version4_header_bytes)).has_value();
}

std::vector<MatVariable> mat_version4_variables(const Source& source) {
  std::vector<MatVariable> variables;
  for (std::int64_t offset = 0; offset < source.size();) {
    const auto header = parse_version4_header(source.peek(offset, version4_header_bytes));
    if (!header) source.fail(text("it is damaged: no variable starts at byte {}", offset));
    const std::int64_t data = offset + version4_header_bytes + header->name_bytes;
    const double bytes = static_cast<double>(data - offset) + header->data_bytes();
    require_mat_bytes(source, variables.size() + 1, offset, bytes);
    const std::string name = source.peek(offset + version4_header_bytes, header->name_bytes);
    variables.push_back({name.substr(0, name.find('\0')),
                         [&source, header = *header, data] { return read_version4(source, header, data); }});
    offset += static_cast<std::int64_t>(bytes);
  }
  return variables;
}

}  // namespace ambidex::io
