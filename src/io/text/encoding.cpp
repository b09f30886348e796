#include "io/text/encoding.hpp"

#include <optional>

#include "base/text.hpp"

namespace ambidex::io {
namespace {

constexpr std::int64_t inspected_bytes = 1024;

struct Encoding {
  std::size_t width;
  bool big_endian;

  char32_t unit(std::string_view bytes, std::size_t at) const {
    char32_t code = 0;
    for (std::size_t i = 0; i < width; ++i)
      code = code << 8 | static_cast<unsigned char>(bytes[at + (big_endian ? i : width - 1 - i)]);
    return code;
  }

  /// Without a mark, the sign is that most units are ASCII and none is zero.
  bool fits(std::string_view head) const {
    if (head.size() < width) return false;
    if (unit(head, 0) == 0xfeff) return true;
    std::size_t ascii = 0;
    for (std::size_t at = 0; at + width <= head.size(); at += width) {
      if (unit(head, at) < '\t') return false;
      ascii += unit(head, at) < 0x80 ? 1 : 0;
    }
    return 2 * ascii > head.size() / width;
  }
};

/// Characters beyond the basic plane are no part of any number, and become U+FFFD.
void append_utf8(std::string& bytes, char32_t code) {
  if (code > 0xffff || (code >= 0xd800 && code < 0xe000)) code = 0xfffd;
  if (code < 0x80) {
    bytes += static_cast<char>(code);
    return;
  }
  if (code < 0x800) {
    bytes += static_cast<char>(0xc0 | code >> 6);
  } else {
    bytes += static_cast<char>(0xe0 | code >> 12);
    bytes += static_cast<char>(0x80 | (code >> 6 & 0x3f));
  }
  bytes += static_cast<char>(0x80 | (code & 0x3f));
}

void convert(Source& source, const Encoding& encoding) {
  if (source.size() % static_cast<std::int64_t>(encoding.width) != 0)
    source.fail(text("it is UTF-{} text that ends within a character", 8 * encoding.width));
  source.progress().begin(source.size(), 0.5);
  source.replace([&](Sink sink) {
    std::string converted;
    source.stream(0, source.size(), [&](std::string_view bytes) {
      converted.clear();
      for (std::size_t at = 0; at < bytes.size(); at += encoding.width)
        append_utf8(converted, encoding.unit(bytes, at));
      sink(converted);
      source.progress().advance(std::ssize(bytes));
    });
  });
}

}  // namespace

void decode_text(Source& source) {
  const std::string head = source.peek(0, inspected_bytes);
  for (const Encoding encoding : {Encoding{4, false}, {4, true}, {2, false}, {2, true}}) {
    if (encoding.fits(head)) return convert(source, encoding);
  }
  if (head.find('\0') != std::string::npos) {
    source.fail(
        "it is neither text nor a .npy, .npz or .mat file. Save a spreadsheet as CSV, and unpack any "
        "compression other than gzip");
  }
}

}  // namespace ambidex::io
