#include "host.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace ambidex::matlab {
namespace {

/// In the order of DType.
constexpr std::array class_ids = {mxLOGICAL_CLASS, mxINT8_CLASS,   mxINT16_CLASS,  mxINT32_CLASS,
                                  mxINT64_CLASS,   mxUINT8_CLASS,  mxUINT16_CLASS, mxUINT32_CLASS,
                                  mxUINT64_CLASS,  mxSINGLE_CLASS, mxDOUBLE_CLASS};

template <class T>
Array interleaved(const mxArray* x, const Shape& shape) {
  const auto* real_parts = static_cast<const T*>(mxGetData(x));
  const auto* imaginary_parts = static_cast<const T*>(mxGetImagData(x));
  std::int64_t count = 1;
  for (const std::int64_t length : shape) count *= length;
  return generate(shape, dtype_of<std::complex<T>>, [&](void* data) {
    auto* values = static_cast<std::complex<T>*>(data);
    for (std::int64_t i = 0; i < count; ++i) values[i] = {real_parts[i], imaginary_parts[i]};
  });
}

static_assert(sizeof(mwIndex) == sizeof(std::int64_t));

/// The interpreter's compressed columns are the compressed rows of the transpose.
sparse::CsrArray from_compressed_columns(const mxArray* x) {
  const Shape size = host_size(x);
  const auto count = static_cast<std::int64_t>(mxGetJc(x)[size[1]]);
  if (count == 0) return sparse::CsrArray(size);
  const Array data = mxIsComplex(x)
                         ? interleaved<double>(x, {count})
                         : copy_from(mxGetData(x), mxIsLogical(x) ? DType::boolean : DType::float64, {count});
  return sparse::transpose(sparse::from_csr(data, copy_from(mxGetIr(x), DType::int64, {count}),
                                            copy_from(mxGetJc(x), DType::int64, {size[1] + 1}),
                                            reversed(size)));
}

}  // namespace

Value from_host(const mxArray* x) {
  if (!mxIsNumeric(x) && !mxIsLogical(x))
    throw DTypeError(std::string("expected a numeric or logical array, not a ") + mxGetClassName(x));
  if (mxIsSparse(x)) return from_compressed_columns(x);
  const auto dtype = static_cast<DType>(std::ranges::find(class_ids, mxGetClassID(x)) - class_ids.begin());
  const Shape shape = reversed(host_size(x));
  if (mxIsEmpty(x)) return zeros(shape, mxIsComplex(x) ? complex_type(dtype) : dtype);
  if (mxIsComplex(x)) {
    if (is_integer(dtype)) throw DTypeError("integers cannot be complex. Convert them to single or double");
    return is_single(dtype) ? interleaved<float>(x, shape) : interleaved<double>(x, shape);
  }
  if (mxGetNumberOfElements(x) != 1 || !is_real_floating(dtype)) return copy_from(mxGetData(x), dtype, shape);
  const double number = mxGetScalar(x);
  Value result(full(shape, number, dtype), number >= 0);
  result.number = number;
  return result;
}

mxArray* to_host(const Array& x) {
  const Shape size = size_of(x);
  const std::vector<mwSize> extents(size.begin(), size.end());
  const auto count = static_cast<mwSize>(extents.size());
  const DType part = real_type(x.dtype());
  const bool has_parts = is_complex(x.dtype());
  // The interpreter does not check its allocation, so let the library refuse an impossible size first.
  if (x.size() > (std::int64_t{1} << 32)) generate(x.shape(), x.dtype(), [](void*) {});
  mxArray* result = part == DType::boolean
                        ? mxCreateLogicalArray(count, extents.data())
                        : mxCreateNumericArray(count, extents.data(), class_ids[static_cast<int>(part)],
                                               has_parts ? mxCOMPLEX : mxREAL);
  if (x.size() == 0) return result;
  if (mxGetData(result) == nullptr || (has_parts && mxGetImagData(result) == nullptr))
    throw OutOfMemory("the host has no room for a " + size_text(x) + " array");
  if (has_parts) {
    eval(x);
    real(x).copy_to(mxGetData(result), part);
    imag(x).copy_to(mxGetImagData(result), part);
  } else {
    x.copy_to(mxGetData(result), part);
  }
  return result;
}

mxArray* to_host(const sparse::CsrArray& x) {
  const sparse::CsrArray columns = sparse::transpose(x);
  const bool has_parts = is_complex(x.dtype());
  mxArray* result = mxCreateSparse(x.shape()[0], x.shape()[1], std::max<std::int64_t>(x.nnz(), 1),
                                   has_parts ? mxCOMPLEX : mxREAL);
  columns.indptr().copy_to(mxGetJc(result), DType::int64);
  if (x.nnz() == 0) return result;
  columns.indices().copy_to(mxGetIr(result), DType::int64);
  real(columns.data()).copy_to(mxGetData(result), DType::float64);
  if (has_parts) imag(columns.data()).copy_to(mxGetImagData(result), DType::float64);
  return result;
}

const double* host_doubles(const mxArray* x) {
  return mxIsDouble(x) && !mxIsComplex(x) && !mxIsSparse(x) && !mxIsEmpty(x) ? mxGetPr(x) : nullptr;
}

Shape host_size(const mxArray* x) {
  const mwSize* extents = mxGetDimensions(x);
  return std::vector<std::int64_t>(extents, extents + mxGetNumberOfDimensions(x));
}

std::string host_text(const mxArray* x) {
  const std::unique_ptr<char, void (*)(void*)> text(mxArrayToString(x), mxFree);
  return text ? text.get() : "";
}

mxArray* host_row(const Shape& numbers) {
  mxArray* row = mxCreateDoubleMatrix(1, static_cast<mwSize>(numbers.size()), mxREAL);
  std::ranges::copy(numbers, mxGetPr(row));
  return row;
}

}  // namespace ambidex::matlab
