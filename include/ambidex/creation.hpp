// Making arrays. Constant and evenly spaced arrays take no memory while they only feed other work.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ambidex/array.hpp"

namespace ambidex {

/// Copies host memory into a new array. Without `strides` the elements lie in row-major order.
Array copy_from(const void* data, DType dtype, const Shape& shape,
                const std::optional<Strides>& strides = std::nullopt);

/// Makes an array whose row-major elements `fill` writes, straight into the array's own host memory.
/// The memory is not cleared first, and the pointer must not outlive the call.
Array generate(const Shape& shape, DType dtype, const std::function<void(void* data)>& fill);

/// Copies `values` into an array of the given shape, in row-major order.
template <Element T>
Array asarray(std::span<const T> values, const Shape& shape);

/// Copies `values` into a vector.
template <Element T>
Array asarray(const std::vector<T>& values);

/// Copies `values` into an array of the given shape, in row-major order.
template <Element T>
Array asarray(const std::vector<T>& values, const Shape& shape);

/// Numbers that lie side by side, as in a `std::array`, a `std::span` or a built-in array. Text is not one.
template <class Range>
concept ContiguousElements = !std::convertible_to<const Range&, std::string_view> &&
                             Element<typename decltype(std::span(std::declval<const Range&>()))::value_type>;

/// Copies `values` into a vector.
template <ContiguousElements Range>
Array asarray(const Range& values);

/// Copies `values` into an array of the given shape, in row-major order.
template <ContiguousElements Range>
Array asarray(const Range& values, const Shape& shape);

/// `asarray({1.0, 2.0})` is a vector.
template <Element T>
Array asarray(std::initializer_list<T> values);

/// `asarray({{1.0, 2.0}, {3.0, 4.0}})` is a matrix, row by row.
template <Element T>
Array asarray(std::initializer_list<std::initializer_list<T>> rows);

/// A 0-d array.
Array asarray(Scalar value, std::optional<DType> dtype = std::nullopt);

Array full(const Shape& shape, Scalar value, std::optional<DType> dtype = std::nullopt);
Array zeros(const Shape& shape, DType dtype = DType::float64);
Array ones(const Shape& shape, DType dtype = DType::float64);
Array full_like(const Array& x, Scalar value, std::optional<DType> dtype = std::nullopt);
Array zeros_like(const Array& x, std::optional<DType> dtype = std::nullopt);
Array ones_like(const Array& x, std::optional<DType> dtype = std::nullopt);

/// The n × n identity.
Array eye(std::int64_t n, DType dtype = DType::float64);
/// Ones on diagonal `k`, which is above the main one when positive.
Array eye(std::int64_t rows, std::int64_t columns, std::int64_t k = 0, DType dtype = DType::float64);

/// 0, 1, … below `stop`. The type is int64 when every argument is an integer, else float64.
Array arange(Scalar stop, std::optional<DType> dtype = std::nullopt);
/// `start`, `start + step`, … short of `stop`.
Array arange(Scalar start, Scalar stop, Scalar step = 1, std::optional<DType> dtype = std::nullopt);

/// `count` evenly spaced values from `start` to exactly `stop`, or to one step short of it.
Array linspace(Scalar start, Scalar stop, std::int64_t count, std::optional<DType> dtype = std::nullopt,
               bool endpoint = true);

/// Which of its vectors `meshgrid` lays along the first axis: the second, as in a plot, or the first.
enum class GridIndexing { xy, ij };

/// For each vector, its values at every point of the grid that the vectors span.
std::vector<Array> meshgrid(const std::vector<Array>& vectors, GridIndexing indexing = GridIndexing::xy);

/// Each matrix of `x` with zeros above diagonal `k`, or below it.
Array tril(const Array& x, std::int64_t k = 0);
Array triu(const Array& x, std::int64_t k = 0);

namespace detail {
/// `copy_from`, after checking that `shape` has `count` elements.
Array copy_counted(const void* data, std::size_t count, DType dtype, const Shape& shape);
[[noreturn]] void throw_ragged(std::size_t row, std::size_t length, std::size_t expected);
}  // namespace detail

template <Element T>
Array asarray(std::span<const T> values, const Shape& shape) {
  return detail::copy_counted(values.data(), values.size(), dtype_of<T>, shape);
}

template <Element T>
Array asarray(const std::vector<T>& values, const Shape& shape) {
  if constexpr (std::same_as<T, bool>) {
    const std::vector<std::uint8_t> bytes(values.begin(), values.end());
    return detail::copy_counted(bytes.data(), bytes.size(), DType::boolean, shape);
  } else {
    return asarray(std::span<const T>(values), shape);
  }
}

template <Element T>
Array asarray(const std::vector<T>& values) {
  return asarray(values, {static_cast<std::int64_t>(values.size())});
}

template <ContiguousElements Range>
Array asarray(const Range& values, const Shape& shape) {
  const std::span elements(values);
  using T = typename decltype(elements)::value_type;
  return detail::copy_counted(elements.data(), elements.size(), dtype_of<T>, shape);
}

template <ContiguousElements Range>
Array asarray(const Range& values) {
  return asarray(values, {static_cast<std::int64_t>(std::span(values).size())});
}

template <Element T>
Array asarray(std::initializer_list<T> values) {
  return asarray(std::vector<T>(values));
}

template <Element T>
Array asarray(std::initializer_list<std::initializer_list<T>> rows) {
  const std::size_t columns = rows.size() == 0 ? 0 : rows.begin()->size();
  std::vector<T> values;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::initializer_list<T>& row = rows.begin()[i];
    if (row.size() != columns) detail::throw_ragged(i, row.size(), columns);
    values.insert(values.end(), row);
  }
  return asarray(values, {static_cast<std::int64_t>(rows.size()), static_cast<std::int64_t>(columns)});
}

}  // namespace ambidex
