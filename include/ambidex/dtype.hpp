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

namespace detail {

enum class TypeKind : std::uint8_t { boolean, signed_integer, unsigned_integer, real_floating, complex };

struct TypeInfo {
  DType dtype;
  TypeKind kind;
  std::uint8_t itemsize;
  std::string_view name;
};

/// One row for each DType, at the index of its value. Every fact about a type comes from here.
inline constexpr TypeInfo type_table[] = {
    {DType::boolean, TypeKind::boolean, 1, "bool"},
    {DType::int8, TypeKind::signed_integer, 1, "int8"},
    {DType::int16, TypeKind::signed_integer, 2, "int16"},
    {DType::int32, TypeKind::signed_integer, 4, "int32"},
    {DType::int64, TypeKind::signed_integer, 8, "int64"},
    {DType::uint8, TypeKind::unsigned_integer, 1, "uint8"},
    {DType::uint16, TypeKind::unsigned_integer, 2, "uint16"},
    {DType::uint32, TypeKind::unsigned_integer, 4, "uint32"},
    {DType::uint64, TypeKind::unsigned_integer, 8, "uint64"},
    {DType::float32, TypeKind::real_floating, 4, "float32"},
    {DType::float64, TypeKind::real_floating, 8, "float64"},
    {DType::complex64, TypeKind::complex, 8, "complex64"},
    {DType::complex128, TypeKind::complex, 16, "complex128"},
};

constexpr const TypeInfo& type_info(DType dtype) { return type_table[static_cast<std::size_t>(dtype)]; }
constexpr bool has_kind(DType dtype, TypeKind kind) { return type_info(dtype).kind == kind; }

/// The type of that kind and size, or float64 if there is none.
constexpr DType find_type(TypeKind kind, std::size_t itemsize) {
  for (const TypeInfo& row : type_table) {
    if (row.kind == kind && row.itemsize == itemsize) return row.dtype;
  }
  return DType::float64;
}

}  // namespace detail

/// Bytes in one element.
constexpr std::size_t itemsize(DType dtype) { return detail::type_info(dtype).itemsize; }

constexpr bool is_signed_integer(DType t) { return detail::has_kind(t, detail::TypeKind::signed_integer); }
constexpr bool is_unsigned_integer(DType t) {
  return detail::has_kind(t, detail::TypeKind::unsigned_integer);
}
constexpr bool is_integer(DType t) { return is_signed_integer(t) || is_unsigned_integer(t); }
constexpr bool is_real_floating(DType t) { return detail::has_kind(t, detail::TypeKind::real_floating); }
constexpr bool is_complex(DType t) { return detail::has_kind(t, detail::TypeKind::complex); }
/// Real or complex.
constexpr bool is_floating(DType t) { return is_real_floating(t) || is_complex(t); }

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
    using Kind = detail::TypeKind;
    return detail::find_type(std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer, sizeof(T));
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? DType::float32 : DType::float64;
  } else {
    return sizeof(T) == 8 ? DType::complex64 : DType::complex128;
  }
}();

}  // namespace ambidex
