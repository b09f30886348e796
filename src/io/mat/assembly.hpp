// Making arrays from the parts in which every version of the .mat format stores them.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "io/access/source.hpp"

namespace ambidex::io {

/// The result's type for a class of `dtype` with these flags.
DType mat_result_type(DType dtype, bool is_complex, bool is_logical);

/// A vector of `count` numbers, whose bytes `read` supplies.
Array stored_numbers(DType dtype, std::int64_t count, bool big_endian,
                     FunctionRef<void(std::span<char>)> read);

/// A vector of `dtype` from its parts, which may each be stored in another type.
Array combine_parts(const Array& real, const std::optional<Array>& imaginary, DType dtype);

/// A view of the vector `values`, which holds the elements in column-major order.
Array from_column_major(const Array& values, Shape shape);

/// The matrix with `values` at these rows and columns, which count from 0. Repeated entries add up.
Contents from_coordinates(const Source& source, const Shape& shape, std::span<const std::int64_t> rows,
                          std::span<const std::int64_t> columns, const Array& values);

/// The same where column j holds the entries from `starts[j]` to below `starts[j + 1]`. Any others are spare.
Contents from_compressed_columns(const Source& source, const Shape& shape, const Array& rows,
                                 const Array& starts, const Array& values);

/// Fails unless the file holds the `bytes` that its variable `number` declares at `offset`.
void require_mat_bytes(const Source& source, std::size_t number, std::int64_t offset, double bytes);

/// Fails, and says what a variable of this class of MATLAB's is instead of a numeric array.
[[noreturn]] void refuse_mat_class(const Source& source, std::string_view class_name);

}  // namespace ambidex::io
