#include "io/mat/assembly.hpp"

#include <algorithm>
#include <complex>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "base/shapes.hpp"
#include "base/text.hpp"
#include "io/access/limits.hpp"
#include "io/binary.hpp"

namespace ambidex::io {
namespace {

template <class T>
const T* elements_of(const PackedElements& packed) {
  return reinterpret_cast<const T*>(packed.bytes().data());
}

/// Copies the parts, since arithmetic would turn an infinite one into NaN.
template <class T>
Array interleaved(const Array& real, const Array& imaginary) {
  const PackedElements reals(astype(real, dtype_of<T>));
  const PackedElements imaginaries(astype(imaginary, dtype_of<T>));
  return generate(real.shape(), dtype_of<std::complex<T>>, [&](void* data) {
    for (std::int64_t i = 0; i < real.size(); ++i)
      static_cast<std::complex<T>*>(data)[i] = {elements_of<T>(reals)[i], elements_of<T>(imaginaries)[i]};
  });
}

template <class T>
Array accumulated(const Shape& shape, std::span<const std::int64_t> rows,
                  std::span<const std::int64_t> columns, const Array& values) {
  const PackedElements entries(astype(values, dtype_of<T>));
  return transpose(generate({shape[1], shape[0]}, dtype_of<T>, [&](void* data) {
    T* const dense = static_cast<T*>(data);
    std::fill_n(dense, element_count(shape), T{});
    for (std::size_t k = 0; k < columns.size(); ++k)
      dense[columns[k] * shape[0] + rows[k]] += elements_of<T>(entries)[k];
  }));
}

[[noreturn]] void refuse_sparse_indices(const Source& source) {
  source.fail("it is damaged: its sparse indices do not match its shape");
}

}  // namespace

DType mat_result_type(DType dtype, bool is_complex, bool is_logical) {
  if (is_complex) return dtype == DType::float32 ? DType::complex64 : DType::complex128;
  return is_logical ? DType::boolean : dtype;
}

Array stored_numbers(DType dtype, std::int64_t count, bool big_endian,
                     FunctionRef<void(std::span<char>)> read) {
  const std::size_t size = itemsize(dtype);
  return generate({count}, dtype, [&](void* data) {
    const std::span bytes(static_cast<char*>(data), static_cast<std::size_t>(count) * size);
    read(bytes);
    for (std::size_t at = 0; big_endian && at < bytes.size(); at += size)
      std::reverse(bytes.data() + at, bytes.data() + at + size);
  });
}

Array combine_parts(const Array& real, const std::optional<Array>& imaginary, DType dtype) {
  if (imaginary)
    return (dtype == DType::complex64 ? interleaved<float> : interleaved<double>)(real, *imaginary);
  const Array values = astype(real, dtype);
  eval(values);
  return values;
}

Array from_column_major(const Array& values, Shape shape) {
  std::reverse(shape.begin(), shape.end());
  return transpose(reshape(values, shape));
}

Contents from_coordinates(const Source& source, const Shape& shape, std::span<const std::int64_t> rows,
                          std::span<const std::int64_t> columns, const Array& values) {
  if (rows.size() < columns.size() || values.size() < std::ssize(columns)) refuse_sparse_indices(source);
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (rows[k] < 0 || rows[k] >= shape[0] || columns[k] < 0 || columns[k] >= shape[1])
      refuse_sparse_indices(source);
  }
  const DType dtype = values.dtype();
  const DType dense_type = mat_result_type(DType::float64, is_complex(dtype), dtype == DType::boolean);
  if (keeps_sparse(source, shape, dense_type)) {
    const std::int64_t count = std::ssize(columns);
    const DType entry_type = result_type(dense_type, DType::float64);
    require_sparse_room(source, shape, count, entry_type);
    return sparse::from_coordinates(astype(values[Slice{0, count}], entry_type),
                                    asarray(rows.first(count), {count}), asarray(columns, {count}), shape);
  }
  if (dtype == DType::boolean) return accumulated<bool>(shape, rows, columns, values);
  return (is_complex(dtype) ? accumulated<std::complex<double>> : accumulated<double>)(shape, rows, columns,
                                                                                       values);
}

Contents from_compressed_columns(const Source& source, const Shape& shape, const Array& rows,
                                 const Array& starts, const Array& values) {
  if (shape.size() != 2 || starts.size() <= shape[1] || is_complex(rows.dtype()) ||
      is_complex(starts.dtype()))
    refuse_sparse_indices(source);
  const auto firsts = starts.to_vector<std::int64_t>();
  const auto last = firsts.begin() + shape[1];
  if (firsts[0] != 0 || !std::is_sorted(firsts.begin(), last + 1) || *last > rows.size())
    refuse_sparse_indices(source);
  std::vector<std::int64_t> columns;
  columns.reserve(*last);
  for (std::int64_t column = 0; column < shape[1]; ++column) columns.resize(firsts[column + 1], column);
  return from_coordinates(source, shape, rows.to_vector<std::int64_t>(), columns, values);
}

void require_mat_bytes(const Source& source, std::size_t number, std::int64_t offset, double bytes) {
  if (const auto left = static_cast<double>(source.size() - offset); bytes > left) {
    source.fail(text("its variable {} declares {}, but only {} follow", number, describe_bytes(bytes),
                     describe_bytes(left)));
  }
}

void refuse_mat_class(const Source& source, std::string_view class_name) {
  std::string_view kind = "an object";
  if (class_name == "char") kind = "text";
  if (class_name == "cell") kind = "a cell array";
  if (class_name == "struct") kind = "a struct";
  source.fail(text("it is {}, not a numeric array", kind));
}

}  // namespace ambidex::io
