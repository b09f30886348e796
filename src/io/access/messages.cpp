#include "io/access/messages.hpp"

#include <bit>
#include <cerrno>
#include <system_error>

#include "base/text.hpp"

namespace ambidex::io {
namespace {

/// The length of the printable UTF-8 character that starts `bytes`, or 0.
std::size_t character_length(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7f ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > bytes.size()) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((bytes[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (bytes[i] & 0x3f);
  }
  constexpr char32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code >= smallest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

std::string escape(std::string_view bytes, std::size_t most_characters) {
  std::string result;
  for (std::size_t count = 0; !bytes.empty(); ++count) {
    if (count == most_characters) return result + "...";
    const std::size_t length = character_length(bytes);
    if (length > 0) {
      result += bytes.substr(0, length);
    } else {
      result += bytes[0] == '\t' ? "\\t" : text("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
    }
    bytes.remove_prefix(length > 0 ? length : 1);
  }
  return result;
}

}  // namespace

std::string printable(std::string_view bytes) { return escape(bytes, bytes.size()); }

std::string quote(std::string_view bytes) { return "'" + escape(bytes, 64) + "'"; }

std::string quote_all(const std::vector<std::string>& names) {
  constexpr std::size_t most_listed = 100;
  std::string list;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i == most_listed) return list + text(" and {} more", names.size() - i);
    list += (i == 0 ? "" : ", ") + quote(names[i]);
  }
  return list;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string system_reason() { return std::generic_category().message(errno); }

}  // namespace ambidex::io
