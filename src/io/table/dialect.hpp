// Working out a table's delimiter and decimal mark from its first lines.
#pragma once

#include <span>

#include "io/table/sample.hpp"

namespace ambidex::io {

/// The dialect, among those that the options allow, under which most of the sample is numbers.
Dialect choose_dialect(std::span<const SampleLine> sample, const LoadOptions& options);

/// Whether the cell is a number with a plain space between its thousands.
bool is_spaced_number(std::string_view cell);

/// Whether the cell reads as a whole number with one mark for thousands, as 1,234 does.
bool may_be_grouped(std::string_view cell, char mark);

}  // namespace ambidex::io
