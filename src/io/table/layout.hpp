// Finding the numbers in a table: below any titles and headers, and to the right of any row names.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/table/cells.hpp"
#include "io/text/lines.hpp"

namespace ambidex::io {

struct Layout {
  Dialect dialect;
  Position start;                    ///< Just below the last title or header.
  std::int64_t first_line = 0;       ///< Of the first row of numbers.
  std::int64_t margin = 0;           ///< Columns at the left that must be empty.
  std::int64_t labels = 0;           ///< Columns after those that may hold anything.
  std::int64_t columns = 0;          ///< Those after the labels.
  std::vector<std::int64_t> places;  ///< Of the columns that are read, in the result's order.
  bool is_chosen = false;            ///< Whether the user chose them. If not, they are all the `columns`.
  bool starts_with_names = false;
  bool is_complex = false;
  bool decimal_is_open = false;    ///< Whether the first lines, having no fractions, leave the mark unknown.
  std::int64_t ignored_above = 0;  ///< Comments and empty lines above `start`.
  std::vector<std::string> notes;
  std::vector<std::string> doubts;  ///< Notes on skipped lines that could have been data.

  std::int64_t width() const { return margin + labels + columns; }
};

/// Judges the first few hundred lines. Where two readings are plausible it fails, and names the option that
/// settles the matter. It skips a line only if that could not be a damaged row.
Layout find_layout(const Source& source);

}  // namespace ambidex::io
