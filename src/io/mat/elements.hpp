// The outer structure of .mat files up to version 7. matio neither notices every truncation nor compares
// checksums, so the structure is checked here before it is trusted with the values.
#pragma once

#include <matio.h>

#include <cstdint>
#include <vector>

#include "io/access/source.hpp"

namespace ambidex::io {

inline constexpr std::int64_t mat_header_bytes = 128;

struct MatType {
  matio_classes class_type;
  matio_types data_type;
  DType dtype;
};

inline constexpr MatType mat_types[] = {
    {MAT_C_DOUBLE, MAT_T_DOUBLE, DType::float64}, {MAT_C_SINGLE, MAT_T_SINGLE, DType::float32},
    {MAT_C_INT8, MAT_T_INT8, DType::int8},        {MAT_C_UINT8, MAT_T_UINT8, DType::uint8},
    {MAT_C_INT16, MAT_T_INT16, DType::int16},     {MAT_C_UINT16, MAT_T_UINT16, DType::uint16},
    {MAT_C_INT32, MAT_T_INT32, DType::int32},     {MAT_C_UINT32, MAT_T_UINT32, DType::uint32},
    {MAT_C_INT64, MAT_T_INT64, DType::int64},     {MAT_C_UINT64, MAT_T_UINT64, DType::uint64}};

enum class MatVersion { none, v4, v5, hdf5 };

/// Versions 6 and 7 have the structure of 5, and 7.3 is HDF5.
MatVersion mat_version(const Source& source);

/// The bytes of one variable.
struct MatElement {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  bool compressed = false;
  bool big_endian = false;
};

/// In the file's order, and none for HDF5. Fails if one runs past the end of the file, or describes more
/// than it can hold.
std::vector<MatElement> mat_elements(const Source& source, MatVersion version);

struct MatContents {
  std::int64_t count;  ///< Of elements, zeros included.
  bool is_complex;
  bool is_sparse;
};

/// Fails unless the version 5 variable is whole, and its parts agree with `contents`.
void verify_mat_element(const Source& source, const MatElement& element, const MatContents& contents);

}  // namespace ambidex::io
