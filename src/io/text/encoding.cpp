#include "io/text/encoding.hpp"

#include <iconv.h>

#include <cerrno>
#include <memory>

#include "base/text.hpp"
#include "io/access/messages.hpp"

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

void convert(Source& source, const Encoding& encoding) {
  const std::string name = text("UTF-{}{}", 8 * encoding.width, encoding.big_endian ? "BE" : "LE");
  const iconv_t opened = iconv_open("UTF-8", name.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    source.fail(text("it is {} text, which iconv cannot convert here: {}", name, system_reason()));
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  source.progress().begin(source.size(), 0.5);
  source.replace([&](Sink sink) {
    std::string pending;  // A character may straddle two pieces.
    std::string converted;
    source.stream(0, source.size(), [&](std::string_view bytes) {
      pending += bytes;
      converted.resize(2 * pending.size());
      char* input = pending.data();
      char* output = converted.data();
      std::size_t input_left = pending.size();
      std::size_t output_left = converted.size();
      while (iconv(converter.get(), &input, &input_left, &output, &output_left) == std::size_t(-1) &&
             errno == EILSEQ) {
        // A damaged character does no harm in a title, and within a number it is refused with its line.
        *output++ = '?';
        --output_left;
        input += encoding.width;
        input_left -= encoding.width;
      }
      sink({converted.data(), output});
      pending.erase(0, pending.size() - input_left);
      source.progress().advance(std::ssize(bytes));
    });
    if (!pending.empty())
      source.fail(text("it is UTF-{} text that ends within a character", 8 * encoding.width));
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
