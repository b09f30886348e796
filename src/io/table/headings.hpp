// Telling the titles and headers at the top of a table from its first row.
#pragma once

#include <span>

#include "io/table/sample.hpp"

namespace ambidex::io {

/// Whether line `i` follows the one before it without a blank line, an empty row or a comment.
inline bool adjoins(std::span<const SampleLine> lines, std::size_t i) {
  return lines[i].number == lines[i - 1].number + 1;
}

/// Whether the cells from `first` on are `start`, `start + 1`, and so on.
bool counts_up(const Row& row, std::size_t first, std::size_t start);
/// The same for the first cell of each row.
bool index_counts_up(std::span<const Row> rows, std::size_t start);

/// Whether the first of `rows`, which are those of `lines`, is a title or a header. `typical` is a later one.
bool is_heading(std::span<const Row> rows, std::span<const SampleLine> lines, const Row& typical);

enum class Likelihood { unlikely, possible, likely };

/// Whether the first row's numbers name the columns, as years do, because no other row is like it.
Likelihood numbers_name_columns(std::span<const Row> rows);

}  // namespace ambidex::io
