// Formatting for messages. Only text.cpp compiles fmt's machinery, which keeps other files quick to build.
#pragma once

#include <fmt/core.h>

#include <string>

namespace ambidex {
inline namespace base {

std::string format_text(fmt::string_view pattern, fmt::format_args arguments);

/// `fmt::format`, for numbers and strings.
template <class... Arguments>
std::string text(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
  return format_text(pattern, fmt::make_format_args(arguments...));
}

/// A byte count for people, such as "1.5 GiB (1610612736 bytes)".
std::string describe_bytes(double bytes);

}  // namespace base
}  // namespace ambidex
