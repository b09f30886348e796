// Copies between the interpreter's arrays and ours.
#pragma once

#include <mex.h>

#include <string>

#include "value.hpp"

namespace ambidex::matlab {

/// Throws DTypeError unless `x` is a numeric or logical array.
Value from_host(const mxArray* x);
mxArray* to_host(const Array& x);
mxArray* to_host(const sparse::CsrArray& x);

/// The elements of `x` if it is full, real and double. Otherwise null.
const double* host_doubles(const mxArray* x);
Shape host_size(const mxArray* x);
std::string host_text(const mxArray* x);
mxArray* host_row(const Shape& numbers);

}  // namespace ambidex::matlab
