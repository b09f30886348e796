// NumPy's .npy format, versions 1 to 3: a magic string, a Python dictionary that gives the type, order and
// shape, and then the raw elements.
#include "io/npy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ambidex/creation.hpp"
#include "ambidex/manipulation.hpp"
#include "base/dtypes.hpp"
#include "base/shapes.hpp"
#include "base/text.hpp"
#include "cpu/runtime/threads.hpp"
#include "io/access/limits.hpp"
#include "io/access/messages.hpp"
#include "io/binary.hpp"
#include "io/formats.hpp"
#include "io/text/characters.hpp"
#include "io/text/numbers.hpp"

namespace ambidex::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::int64_t longest_header = 1 << 20;

/// Such as "f8".
std::string type_code(DType dtype) {
  constexpr std::string_view kinds = "biiiiuuuuffcc";
  return text("{}{}", kinds[static_cast<std::size_t>(dtype)], itemsize(dtype));
}

/// Reads the dictionary, which is never evaluated.
class HeaderParser {
 public:
  HeaderParser(const Source& source, std::string_view dictionary) : source_(source), rest_(dictionary) {}

  NpyHeader parse() {
    std::vector<std::string_view> wanted = {"descr", "fortran_order", "shape"};
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      if (std::erase(wanted, key) == 0) source_.fail(text("its header has the stray key {}", quote(key)));
      expect(":");
      if (key == "descr") {
        type();
      } else if (key == "shape") {
        shape();
      } else {
        header_.fortran_order = accept("True");
        if (!header_.fortran_order) expect("False");
      }
      accept(",");
    }
    if (!wanted.empty()) source_.fail(text("its header lacks {}", quote(wanted[0])));
    return header_;
  }

 private:
  [[noreturn]] void fail() const { source_.fail(text("its header is damaged at {}", quote(trim(rest_)))); }

  bool accept(std::string_view token) {
    rest_ = skip_blanks(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_ = skip_blanks(rest_.substr(token.size()));
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail();
  }

  std::string_view string() {
    if (!rest_.starts_with('\'') && !rest_.starts_with('"')) fail();
    const std::size_t close = rest_.find(rest_[0], 1);
    if (close == std::string_view::npos) fail();
    const std::string_view contents = rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    return contents;
  }

  void type() {
    if (accept("[")) source_.fail("it holds records with named fields, not a numeric array. Save one field");
    const std::string_view description = string();
    std::string_view code = description;
    header_.big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    header_.is_half = code == "f2";
    for (std::size_t i = 0; i < dtype_count; ++i) {
      header_.dtype = static_cast<DType>(i);
      if (type_code(header_.dtype) == (header_.is_half ? "f4" : code)) return;
    }
    if (code.starts_with('O')) source_.fail("it holds pickled Python objects, which are never loaded");
    if (code.find_first_of("SU") == 0)
      source_.fail(text("it holds strings ({}), not a numeric array", quote(description)));
    source_.fail(text("its element type {} is not supported. Save it as float64", quote(description)));
  }

  void shape() {
    expect("(");
    while (!accept(")")) {
      std::int64_t extent = 0;
      const std::size_t length = parse_plain(rest_, extent);
      if (length == 0 || extent < 0 || header_.shape.size() == max_ndim) fail();
      header_.shape.push_back(extent);
      rest_.remove_prefix(length);
      accept("L");  // Python 2 marked long integers.
      if (!accept(",") && !rest_.starts_with(')')) fail();
    }
  }

  const Source& source_;
  std::string_view rest_;
  NpyHeader header_;
};

NpyHeader read_header(const Source& source, const NpyBytes& bytes) {
  std::int64_t offset = 0;
  const auto take = [&](std::int64_t count) {
    if (count > std::min(bytes.size - offset, longest_header)) {
      source.fail(text("its header needs {} bytes, but the file has {} and the limit is {}", offset + count,
                       bytes.size, longest_header));
    }
    std::string taken(static_cast<std::size_t>(count), '\0');
    bytes.read(std::exchange(offset, offset + count), taken);
    return taken;
  };
  if (bytes.size < std::ssize(magic) || take(std::ssize(magic)) != magic)
    source.fail("it does not start as a .npy file does");
  const int version = static_cast<unsigned char>(take(2)[0]);
  if (version < 1 || version > 3)
    source.fail(text("it is in .npy version {}, and only 1 to 3 are known", version));
  const std::uint32_t length = word_at(version == 1 ? take(2).append(2, '\0') : take(4), 0);
  NpyHeader header = HeaderParser(source, take(length)).parse();
  header.data_offset = offset;
  return header;
}

float from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float magnitude = std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
  if (exponent == 31)
    magnitude =
        fraction == 0 ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

}  // namespace

void make_native(const NpyHeader& header, std::span<char> bytes) {
  const std::size_t width = header.is_half ? 2 : itemsize(real_type(header.dtype));
  if (header.big_endian) {
    for (std::size_t at = 0; at < bytes.size(); at += width) std::reverse(&bytes[at], &bytes[at] + width);
  }
  if (header.dtype == DType::boolean) {
    for (char& byte : bytes) byte = byte != 0 ? 1 : 0;
  }
  for (std::size_t i = header.is_half ? bytes.size() / 2 : 0; i-- > 0;) {
    std::uint16_t half = 0;
    std::memcpy(&half, bytes.data() + 2 * i, sizeof half);
    const float value = from_half(half);
    std::memcpy(bytes.data() + 4 * i, &value, sizeof value);
  }
}

bool is_npy(const Source& source) { return source.peek(0, std::ssize(magic)) == magic; }

NpyHeader read_npy_header(const Source& source, const NpyBytes& bytes) {
  NpyHeader header = read_header(source, bytes);
  const double claimed = bytes_of(header.shape, header.dtype) / (header.is_half ? 2 : 1);
  const std::int64_t present = bytes.size - header.data_offset;
  if (claimed > static_cast<double>(present)) {
    source.fail(text("its header declares shape {}, which takes {}, but only {} follow",
                     to_string(header.shape), describe_bytes(claimed),
                     describe_bytes(static_cast<double>(present))));
  }
  return header;
}

Array read_npy(Source& source, const NpyBytes& bytes) {
  const NpyHeader header = read_npy_header(source, bytes);
  require_room(source, header.shape, header.dtype);
  const std::int64_t widening = header.is_half ? 2 : 1;
  const std::int64_t total = static_cast<std::int64_t>(bytes_of(header.shape, header.dtype)) / widening;
  const std::int64_t present = bytes.size - header.data_offset;
  if (header.is_half) source.note("widened float16 to float32");
  if (total < present) source.note(text("skipped {} after the array", counted(present - total, "byte")));

  Shape stored = header.shape;
  if (header.fortran_order) std::reverse(stored.begin(), stored.end());
  source.progress().begin(total);
  const Array array = generate(stored, header.dtype, [&](void* data) {
    const auto read_piece = [&](std::int64_t piece) {
      const std::int64_t begin = piece * piece_bytes;
      const std::span<char> part(static_cast<char*>(data) + begin * widening,
                                 static_cast<std::size_t>(std::min(piece_bytes, total - begin)));
      bytes.read(header.data_offset + begin, part);
      make_native(header, part);
      source.progress().advance(std::ssize(part));
    };
    const std::int64_t pieces = divide_up(total, piece_bytes);
    if (!bytes.is_stream) return cpu::parallel_for(pieces, read_piece);
    for (std::int64_t piece = 0; piece < pieces; ++piece) read_piece(piece);
  });
  return header.fortran_order ? transpose(array) : array;
}

Array read_npy(Source& source) {
  const auto read = [&](std::int64_t offset, std::span<char> bytes) { source.read(offset, bytes); };
  return read_npy(source, {source.size(), read, false});
}

std::string npy_header(const Array& array) { return npy_header(array.dtype(), array.shape()); }

std::string npy_header(DType dtype, const Shape& shape) {
  return npy_header((itemsize(dtype) == 1 ? '|' : '<') + type_code(dtype), shape);
}

std::string npy_header(std::string_view type, const Shape& shape) {
  constexpr std::size_t alignment = 64;
  std::string dictionary =
      text("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", type, to_string(shape));
  std::string header(magic);
  append(header, std::uint8_t{1}, std::uint8_t{0});
  const std::size_t unpadded = header.size() + sizeof(std::uint16_t) + dictionary.size() + 1;
  dictionary.append(-unpadded % alignment, ' ') += '\n';
  append(header, static_cast<std::uint16_t>(dictionary.size()));
  return header + dictionary;
}

void write_npy(Destination& destination, const Array& array) {
  const PackedElements elements(array);
  destination.write(npy_header(array));
  destination.write_block(elements.bytes());
}

}  // namespace ambidex::io
