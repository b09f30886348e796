// Between stored arrays and the matrices of the library's linear algebra.
#pragma once

#include "call.hpp"

namespace ambidex::matlab {

/// Input `i` as floating-point pages, indexed by row and then column. It is a view.
inline Array pages_of(const Call& call, std::size_t i) {
  const Array x = call.array(i);
  if (is_integer(x.dtype())) throw DTypeError("expected single or double, not " + class_name(x.dtype()));
  return matrix_transpose(floating(x));
}

inline Array matrix_of(const Call& call, std::size_t i) {
  const Array x = call.array(i);
  if (x.ndim() != 2) throw ShapeError("expected a matrix, not a " + size_text(x) + " array");
  return pages_of(call, i);
}

inline std::int64_t row_count(const Array& pages) { return extent(pages, 1); }
inline std::int64_t column_count(const Array& pages) { return extent(pages, 0); }

inline Array require_square(const Array& pages) {
  if (row_count(pages) != column_count(pages))
    throw ShapeError("expected a square matrix, not a " + size_text(matrix_transpose(pages)) + " one");
  return pages;
}

inline void give_pages(Call& call, const Array& pages) { call.give(matrix_transpose(pages)); }

}  // namespace ambidex::matlab
