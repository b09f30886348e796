// Element types and the rules that combine them.
#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace ambidex {

/// The 13 element types of the Python array API standard.
enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  complex64,
  complex128,
};

/// Bytes in one element.
constexpr std::size_t itemsize(DType dtype) {
  constexpr std::uint8_t sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 8, 16};
  return sizes[static_cast<std::size_t>(dtype)];
}

constexpr bool is_signed_integer(DType t) { return t >= DType::int8 && t <= DType::int64; }
constexpr bool is_unsigned_integer(DType t) { return t >= DType::uint8 && t <= DType::uint64; }
constexpr bool is_integer(DType t) { return t >= DType::int8 && t <= DType::uint64; }
constexpr bool is_real_floating(DType t) { return t == DType::float32 || t == DType::float64; }
constexpr bool is_complex(DType t) { return t >= DType::complex64; }

/// NumPy's name for the type, such as "bool" or "float32".
std::string_view to_string(DType dtype);

/// The inverse of `to_string`. Throws DTypeError for any other name.
DType parse_dtype(std::string_view name);

/// The type in which arrays of types `a` and `b` are combined.
DType result_type(DType a, DType b);

/// A C++ type that can be an array's element.
template <class T>
concept Element = (std::integral<T> && sizeof(T) <= 8) || std::same_as<T, float> || std::same_as<T, double> ||
                  std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// The DType that stores `T`.
template <Element T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::same_as<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::integral<T>) {
    constexpr int widening = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    return static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? DType::int8 : DType::uint8) + widening);
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? DType::float32 : DType::float64;
  } else {
    return sizeof(T) == 8 ? DType::complex64 : DType::complex128;
  }
}();

}  // namespace ambidex
