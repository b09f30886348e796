// The banner and the size line of a Matrix Market file.
#pragma once

#include <cstdint>
#include <string>

#include "io/text/characters.hpp"
#include "io/text/lines.hpp"

namespace ambidex::io {

enum class Symmetry { general, symmetric, skew, hermitian };

struct MarketHeader {
  bool is_vector = false;
  bool is_coordinate = false;
  bool is_pattern = false;
  DType dtype = DType::float64;
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  std::int64_t coordinates = 0;
  Position entries_start;

  /// The first row that the array form lists of a column.
  std::int64_t first_row(std::int64_t column) const {
    if (symmetry == Symmetry::general) return 0;
    return symmetry == Symmetry::skew ? column + 1 : column;
  }

  /// Only for a shape that is known to fit in memory.
  std::int64_t entry_count() const {
    if (is_coordinate) return coordinates;
    if (symmetry == Symmetry::general) return rows * columns;
    return rows * (symmetry == Symmetry::skew ? rows - 1 : rows + 1) / 2;
  }
};

/// False for blank lines and comments.
inline bool is_market_record(std::string_view line) {
  line = skip_blanks(line);
  return !line.empty() && line[0] != '%';
}

MarketHeader read_market_header(const Source& source);

/// The two lines that announce `matrix` in the general array form.
std::string market_header_for(const Array& matrix);

}  // namespace ambidex::io
