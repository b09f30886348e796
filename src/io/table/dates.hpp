// Telling dates from damaged numbers. They are only skipped, never read.
#pragma once

#include <string_view>

namespace ambidex::io {

/// Such as 2024-01-31, 31.1.2024, 1/31/24, 12:30, 2024-01, 2024Q1 or 5 Jan 2024.
bool is_date(std::string_view cell);

}  // namespace ambidex::io
