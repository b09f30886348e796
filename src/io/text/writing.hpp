// Arrays as text.
#pragma once

#include "io/access/destination.hpp"

namespace ambidex::io {

/// `array` as a matrix: a vector is one column. Fails for more than two dimensions.
Array as_matrix(const Destination& destination, const Array& array);

struct TextStyle {
  std::int64_t per_line;
  char separator;
  bool split_complex;  ///< "1 2" rather than "1+2j".
};

/// Writes the elements of a matrix in row-major order, each with the fewest digits that give its exact value
/// back in float64. Text records no type, so float32 is written as the float64 that it equals.
void write_numbers(Destination& destination, const Array& matrix, const TextStyle& style);

}  // namespace ambidex::io
