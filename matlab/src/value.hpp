// MATLAB's view of an Array: its dimensions and its classes.
//
// An m × n × p array is stored with the shape (p, n, m). Row-major order is then MATLAB's column-major order,
// so nothing is transposed on the way in or out, and the two broadcasting rules coincide.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/sparse.hpp"

namespace ambidex::matlab {

/// An array, and what is known of it without computing it.
struct Value {
  Value(const Array& stored, bool never_negative = false);
  Value(const sparse::CsrArray& matrix);

  Array array;
  /// Spares `sqrt` and its like the pass that looks for a complex result. NaN is not negative.
  bool nonnegative;
  /// Whether it stands for one element within `arrayfun`.
  bool traced = false;
  /// The value of a real floating scalar from the host, which can be a kernel's argument.
  std::optional<double> number = std::nullopt;
  /// A sparse matrix, which is not transposed. `array` then gives only the size and the class.
  std::optional<sparse::CsrArray> sparse = std::nullopt;
};

Shape reversed(Shape shape);
/// MATLAB's `size`, in its order.
inline Shape size_of(const Array& x) { return reversed(x.shape()); }
/// Such as "2x3".
std::string size_text(const Array& x);
Array with_size(const Array& x, const Shape& size);
inline Array flat(const Array& x) { return reshape(x, {x.size()}); }

/// Dimensions count from 0 here. Those beyond the last have extent 1.
inline int axis_of(const Array& x, int dimension) { return x.ndim() - 1 - dimension; }
std::int64_t extent(const Array& x, std::int64_t dimension);
/// The first dimension whose extent is not 1.
int default_dimension(const Array& x);
/// `x` with trailing dimensions of extent 1, to make at least `count`.
Array padded(const Array& x, int count);
inline bool is_vector(const Array& x) { return x.ndim() == 2 && (extent(x, 0) == 1 || extent(x, 1) == 1); }
/// Whether it is `[]`, which many functions treat apart.
inline bool is_null(const Array& x) { return x.shape() == Shape{0, 0}; }

std::string class_name(DType dtype);
std::optional<DType> class_named(const std::string& name);
inline bool is_single(DType t) { return t == DType::float32 || t == DType::complex64; }
inline bool is_wide_integer(DType t) { return t == DType::int64 || t == DType::uint64; }
inline DType real_type(DType t) {
  return !is_complex(t) ? t : is_single(t) ? DType::float32 : DType::float64;
}
inline DType complex_type(DType t) { return is_single(t) ? DType::complex64 : DType::complex128; }
/// The class of `[a, b]`: the first integer class, else single, else double, else logical.
DType joined_type(DType a, DType b);

/// MATLAB's conversion: it rounds and saturates, and keeps an imaginary part.
Array convert(const Array& x, DType dtype);
/// `x` as logicals. Throws ValueError for NaN.
Array truth_of(const Array& x);
/// Logicals and integers as double.
Array floating(const Array& x);
/// Rounds halves away from zero.
Array round_away(const Array& x);
Array make_complex(const Array& real_part, const Array& imaginary_part);
/// A saturated 64-bit result, from the same work done with wrapping and in double.
Array saturate_wrapped(const Array& wrapped, const Array& estimate);

}  // namespace ambidex::matlab
