// Facts about element types, and dispatch from a DType to its C++ type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>

#include "ambidex/dtype.hpp"
#include "ambidex/scalar.hpp"
#include "base/scalar/complex.hpp"

namespace ambidex {
inline namespace base {

inline constexpr std::size_t dtype_count = std::size(detail::type_table);

/// The type of a complex type's parts; any other type is its own.
constexpr DType real_type(DType t) {
  if (t == DType::complex64) return DType::float32;
  return t == DType::complex128 ? DType::float64 : t;
}

/// The unsigned type of the same width, for booleans and signed integers.
constexpr DType without_sign(DType t) {
  return is_floating(t) ? t : detail::find_type(detail::TypeKind::unsigned_integer, itemsize(t));
}

/// 0 for bool, 1 for integers, 2 for real floating types and 3 for complex ones.
constexpr int kind_rank(DType t) {
  if (is_floating(t)) return is_complex(t) ? 3 : 2;
  return t == DType::boolean ? 0 : 1;
}

/// The gap between 1 and the next number of a floating type.
constexpr double epsilon(DType t) {
  return real_type(t) == DType::float32 ? std::numeric_limits<float>::epsilon()
                                        : std::numeric_limits<double>::epsilon();
}

/// Calls `visitor(T{})` with the type that kernels use for `dtype`. Booleans are bytes that hold 0 or 1.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
    case DType::int8: return visitor(std::int8_t{});
    case DType::int16: return visitor(std::int16_t{});
    case DType::int32: return visitor(std::int32_t{});
    case DType::int64: return visitor(std::int64_t{});
    case DType::boolean:
    case DType::uint8: return visitor(std::uint8_t{});
    case DType::uint16: return visitor(std::uint16_t{});
    case DType::uint32: return visitor(std::uint32_t{});
    case DType::uint64: return visitor(std::uint64_t{});
    case DType::float32: return visitor(float{});
    case DType::float64: return visitor(double{});
    case DType::complex64: return visitor(scalar::Complex<float>{});
    default: return visitor(scalar::Complex<double>{});
  }
}

/// `visit_dtype` for the four floating types.
template <class Visitor>
decltype(auto) visit_floating(DType dtype, Visitor&& visitor) {
  switch (dtype) {
    case DType::float32: return visitor(float{});
    case DType::float64: return visitor(double{});
    case DType::complex64: return visitor(scalar::Complex<float>{});
    default: return visitor(scalar::Complex<double>{});
  }
}

/// Calls `visitor(T{})` with a type of `size` bytes, for work that only moves elements.
template <class Visitor>
decltype(auto) visit_itemsize(std::size_t size, Visitor&& visitor) {
  switch (size) {
    case 1: return visitor(std::uint8_t{});
    case 2: return visitor(std::uint16_t{});
    case 4: return visitor(std::uint32_t{});
    case 8: return visitor(std::uint64_t{});
    default: return visitor(scalar::Complex<double>{});
  }
}

/// The bytes of one element of any type.
struct alignas(8) ElementBits {
  std::byte bytes[16] = {};

  template <class T>
  static ElementBits of(T value) {
    ElementBits bits;
    std::memcpy(bits.bytes, &value, sizeof value);
    return bits;
  }
  template <class T>
  T as() const {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }
};

/// The type that a plain number has on its own.
DType default_dtype(const Scalar& number);

/// The type in which an array of type `dtype` and a plain number are combined.
DType result_type(DType dtype, const Scalar& number);

/// False for a number that `encode` would refuse as out of range.
bool fits(const Scalar& number, DType dtype);

/// `number` as an element of `dtype`. Throws, in the name of `operation`, when it is out of an integer
/// type's range, or is complex and the type is not.
ElementBits encode(std::string_view operation, const Scalar& number, DType dtype);

}  // namespace base
}  // namespace ambidex
