// Reading and writing the matrices of a program that calls the drop-in BLAS. Only the elements that the
// reference routine would touch are touched, since the rest may be uninitialised or in use by another thread.
#pragma once

#include <optional>

#include "ambidex/array.hpp"
#include "backend/blas_call.hpp"

namespace ambidex::ops {

/// The elements of a matrix that a routine refers to.
struct Part {
  enum class Kind { all, upper, lower };
  Kind kind = Kind::all;
  bool unit_diagonal = false;
  bool real_diagonal = false;
};

/// A column-major stack of one matrix, with zeros outside `part`. It is absent if a value is not finite.
std::optional<Array> copy_if_finite(const backend::CallerMatrix& matrix, DType dtype, Part part = {});

/// The matrix as a product uses it, transposed or conjugated. One without gaps is borrowed, not copied.
Array as_factor(const backend::CallerMatrix& matrix, DType dtype);

/// `result` is column-major, and lies on the host, as in `write_back`.
bool is_finite(const Array& result, Part part = {});

/// matrix = alpha result + beta matrix. A null alpha is 1 and a null beta is 0, with which `matrix` is not
/// read.
void write_back(const backend::CallerMatrix& matrix, const Array& result, Part part = {},
                const void* alpha = nullptr, const void* beta = nullptr) noexcept;

bool is_zero(const void* number, DType dtype);

}  // namespace ambidex::ops
