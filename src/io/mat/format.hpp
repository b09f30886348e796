// The numbers and names that the .mat format gives to types, from MathWorks' "MAT-File Format".
#pragma once

#include <cstdint>
#include <string_view>

#include "ambidex/dtype.hpp"

namespace ambidex::io {

inline constexpr std::int64_t mat_header_bytes = 128;

/// What a data element of version 5 holds.
enum class MatData : std::uint32_t {
  int8 = 1,
  uint8 = 2,
  int16 = 3,
  uint16 = 4,
  int32 = 5,
  uint32 = 6,
  float32 = 7,
  float64 = 9,
  int64 = 12,
  uint64 = 13,
  matrix = 14,
  compressed = 15,
};

// The first word of a variable's flags holds its class in the low byte, and these bits.
inline constexpr std::uint32_t mat_logical_flag = 0x200;
inline constexpr std::uint32_t mat_complex_flag = 0x800;
inline constexpr std::uint32_t mat_sparse_class = 5;

struct MatType {
  DType dtype;
  MatData data;
  std::uint32_t class_number;
  std::string_view class_name;
};

inline constexpr MatType mat_types[] = {
    {DType::float64, MatData::float64, 6, "double"}, {DType::float32, MatData::float32, 7, "single"},
    {DType::int8, MatData::int8, 8, "int8"},         {DType::uint8, MatData::uint8, 9, "uint8"},
    {DType::int16, MatData::int16, 10, "int16"},     {DType::uint16, MatData::uint16, 11, "uint16"},
    {DType::int32, MatData::int32, 12, "int32"},     {DType::uint32, MatData::uint32, 13, "uint32"},
    {DType::int64, MatData::int64, 14, "int64"},     {DType::uint64, MatData::uint64, 15, "uint64"}};

/// The numeric type whose `field` is `value`, or null.
template <class Field>
const MatType* find_mat_type(Field MatType::*field, Field value) {
  for (const MatType& type : mat_types) {
    if (type.*field == value) return &type;
  }
  return nullptr;
}

}  // namespace ambidex::io
