#include "digits.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ambidex::cli {
namespace {

int full_digits(DType dtype) { return static_cast<int>(std::lround(-std::log10(epsilon_of(dtype)))); }

int trusted_digits(double relative_error, DType dtype) {
  if (!(relative_error < 1)) return 0;
  return static_cast<int>(std::lround(-std::log10(std::max(relative_error, epsilon_of(dtype)))));
}

}  // namespace

double epsilon_of(DType dtype) {
  return dtype == DType::float32 || dtype == DType::complex64 ? std::numeric_limits<float>::epsilon()
                                                              : std::numeric_limits<double>::epsilon();
}

std::string digits_from_rcond(double rcond, DType dtype, const std::string& where) {
  const int digits = trusted_digits(epsilon_of(dtype) / rcond, dtype);
  if (digits == 0) return "no digits" + where + " can be trusted, because A is singular or nearly so";
  const bool are_few = 2 * digits < full_digits(dtype);
  return (are_few ? "only about " : "about ") + std::to_string(digits) + " of " +
         std::to_string(full_digits(dtype)) + " digits" + where + " can be trusted" +
         (are_few ? ", because A is ill-conditioned" : "");
}

std::string digits_of_determinant(const Array& a) {
  const Array rcond = linalg::try_lu(a).rcond;
  return digits_from_rcond(min(rcond).item<double>(), rcond.dtype(), "");
}

// The error is about ε (κ + κ² ‖r‖ / (‖A‖ ‖x‖)), with the columns scaled as lstsq scales them.
std::string digits_of_fit(const Array& a, const Array& b, const linalg::Lstsq& fit) {
  const Array matrices = astype(a, fit.solution.dtype());
  const Array x = b.ndim() == 1 ? expand_dims(fit.solution, -1) : fit.solution;
  const Array lengths = linalg::vector_norm(matrices, -2, true);
  const Array values = linalg::svdvals(matrices / where(lengths > 0, lengths, 1));
  const Array condition = max(values, -1, true) / min(values, -1, true);
  const Array reach = max(values, -1, true) * linalg::vector_norm(x * matrix_transpose(lengths), -2);
  const Array left_over =
      linalg::vector_norm((b.ndim() == 1 ? expand_dims(b, -1) : b) - matmul(matrices, x), -2);
  const Array amplification = condition * (1 + where(left_over > 0, condition * left_over / reach, 0));
  return digits_from_rcond(1 / max(amplification).item<double>(), x.dtype(), " in the largest entries");
}

std::string digits_of_values(const Array& values, const Array& sizes) {
  const DType dtype = values.dtype();
  const Array errors = where(sizes == 0, 0, epsilon_of(dtype) * (sizes / abs(values)));
  const int most = trusted_digits(min(errors).item<double>(), dtype);
  const int fewest = trusted_digits(max(errors).item<double>(), dtype);
  if (most == 0) return "no digits of the values can be trusted";
  const std::string start =
      "about " + std::to_string(most) + " of " + std::to_string(full_digits(dtype)) + " digits";
  if (fewest == most) return start + " in each value can be trusted";
  return start + " can be trusted in the most accurate value, and " +
         (fewest == 0 ? "none" : std::to_string(fewest)) + " in the least";
}

}  // namespace ambidex::cli
