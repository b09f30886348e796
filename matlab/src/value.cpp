#include "value.hpp"

#include <algorithm>
#include <limits>

#include "ambidex/reduction.hpp"

namespace ambidex::matlab {
namespace {

Scalar highest(DType dtype) {
  return ~std::uint64_t{0} >> (64 - 8 * itemsize(dtype) + (is_signed_integer(dtype) ? 1 : 0));
}

Scalar lowest(DType dtype) {
  return is_signed_integer(dtype) ? std::numeric_limits<std::int64_t>::min() >> (64 - 8 * itemsize(dtype))
                                  : 0;
}

}  // namespace

Value::Value(const Array& stored, bool never_negative) : array(padded(stored, 2)) {
  const DType dtype = array.dtype();
  nonnegative =
      !is_complex(dtype) && (never_negative || dtype == DType::boolean || is_unsigned_integer(dtype));
  while (array.ndim() > 2 && array.shape()[0] == 1) array = squeeze(array, 0);
}

Value::Value(const sparse::CsrArray& matrix) : Value(zeros(reversed(matrix.shape()), matrix.dtype())) {
  sparse = matrix;
}

Shape reversed(Shape shape) {
  std::reverse(shape.begin(), shape.end());
  return shape;
}

std::string size_text(const Array& x) {
  std::string text;
  for (const std::int64_t length : size_of(x)) text += (text.empty() ? "" : "x") + std::to_string(length);
  return text;
}

Array with_size(const Array& x, const Shape& size) { return reshape(x, reversed(size)); }

std::int64_t extent(const Array& x, std::int64_t dimension) {
  return dimension < x.ndim() ? x.shape()[x.ndim() - 1 - dimension] : 1;
}

int default_dimension(const Array& x) {
  for (int dimension = 0; dimension < x.ndim(); ++dimension) {
    if (extent(x, dimension) != 1) return dimension;
  }
  return 0;
}

Array padded(const Array& x, int count) {
  Array result = x;
  while (result.ndim() < count) result = expand_dims(result, 0);
  return result;
}

std::string class_name(DType dtype) {
  if (dtype == DType::boolean) return "logical";
  if (is_integer(dtype)) return std::string(to_string(dtype));
  return is_single(dtype) ? "single" : "double";
}

std::optional<DType> class_named(const std::string& name) {
  for (int i = 0; i <= static_cast<int>(DType::float64); ++i) {
    if (class_name(static_cast<DType>(i)) == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

DType joined_type(DType a, DType b) {
  if (is_integer(a)) return a;
  if (is_integer(b) || a == b) return b;
  const DType precision = is_single(a) || is_single(b) ? DType::float32 : DType::float64;
  return is_complex(a) || is_complex(b) ? complex_type(precision) : precision;
}

Array convert(const Array& x, DType dtype) {
  const DType from = x.dtype();
  if (from == dtype) return x;
  if (dtype == DType::boolean) return x != 0;
  if (!is_integer(dtype)) return astype(x, is_complex(from) ? complex_type(dtype) : dtype);
  if (is_complex(from)) throw DTypeError("integers cannot be complex. Take real() or abs() first");
  if (is_real_floating(from)) return astype(round_away(x), dtype);
  if (from == DType::boolean) return astype(x, dtype);
  return where(x > highest(dtype), highest(dtype), where(x < lowest(dtype), lowest(dtype), astype(x, dtype)));
}

Array truth_of(const Array& x) {
  if (is_floating(x.dtype()) && any(isnan(x)).item<bool>()) throw ValueError("NaN is neither true nor false");
  return convert(x, DType::boolean);
}

Array floating(const Array& x) { return !is_floating(x.dtype()) ? astype(x, DType::float64) : x; }

Array round_away(const Array& x) {
  const Array inner = trunc(x);
  return where(abs(x - inner) >= 0.5, inner + sign(x), inner);
}

Array make_complex(const Array& real_part, const Array& imaginary_part) {
  using Complex = std::complex<double>;
  using Limits = std::numeric_limits<double>;
  // Multiplying Inf or NaN by i would spoil the real part.
  Array turned = imaginary_part * Complex(0, 1);
  turned = where(isnan(imaginary_part), Complex(0, Limits::quiet_NaN()), turned);
  for (const double infinity : {Limits::infinity(), -Limits::infinity()})
    turned = where(imaginary_part == infinity, Complex(0, infinity), turned);
  return real_part + turned;
}

Array saturate_wrapped(const Array& wrapped, const Array& estimate) {
  // Wrapping moves a result by a multiple of 2^64, which is far more than the estimate's error.
  const Array lost = estimate - floating(wrapped);
  const DType dtype = wrapped.dtype();
  return where(lost > 0x1p63, highest(dtype), where(lost < -0x1p63, lowest(dtype), wrapped));
}

}  // namespace ambidex::matlab
