// Pieces of messages about files. Whatever bytes a file or its name holds, these are one line of UTF-8.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ambidex::io {

/// `bytes` with control characters and whatever is not UTF-8 written as \xNN.
std::string printable(std::string_view bytes);

/// `printable`, in quotes, and cut short when it is long.
std::string quote(std::string_view bytes);

/// "'a', 'b', 'c'".
std::string quote_all(const std::vector<std::string>& names);

/// "1 row" or "2 rows".
std::string counted(std::int64_t count, std::string_view noun);

/// What `errno` says.
std::string system_reason();

}  // namespace ambidex::io
