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
  const std::size_t count = mxGetNumberOfElements(x);
  return generate(shape, dtype_of<std::complex<T>>, [&](void* data) {
    auto* values = static_cast<std::complex<T>*>(data);
    for (std::size_t i = 0; i < count; ++i) values[i] = {real_parts[i], imaginary_parts[i]};
  });
}

}  // namespace

Value from_host(const mxArray* x) {
  if (!mxIsNumeric(x) && !mxIsLogical(x))
    throw DTypeError(std::string("expected a numeric or logical array, not a ") + mxGetClassName(x));
  if (mxIsSparse(x)) throw DTypeError("a gpuArray cannot be sparse. Use full(), or gather the other operand");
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
