#define FMT_HEADER_ONLY
#include "base/text.hpp"

#include <fmt/format.h>

#include <array>

namespace ambidex {
inline namespace base {

std::string format_text(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string describe_bytes(double bytes) {
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes < 1024) return text("{:.0f} bytes", bytes);
  double scaled = bytes / 1024;
  std::size_t unit = 0;
  for (; scaled >= 1024 && unit + 1 < units.size(); ++unit) scaled /= 1024;
  return text("{:.1f} {} ({:.0f} bytes)", scaled, units[unit], bytes);
}

}  // namespace base
}  // namespace ambidex
