// Saying in words how many digits of a result can be trusted. Each is an estimate, from first-order bounds.
#pragma once

#include <string>

#include "ambidex/ambidex.hpp"

namespace ambidex::cli {

double epsilon_of(DType dtype);

/// For a result whose relative error is about epsilon / rcond. `where` follows the word "digits".
std::string digits_from_rcond(double rcond, DType dtype, const std::string& where);

std::string digits_of_determinant(const Array& a);
std::string digits_of_fit(const Array& a, const Array& b, const linalg::Lstsq& fit);

/// For eigenvalues or singular values, each of which may be off by epsilon times its entry in `sizes`.
std::string digits_of_values(const Array& values, const Array& sizes);

}  // namespace ambidex::cli
