#include "factor.hpp"

#include <limits>

#include "digits.hpp"

namespace ambidex::cli {
namespace {

using Clock = std::chrono::steady_clock;

bool is_single_precision(const Array& x) {
  return x.dtype() == DType::float32 || x.dtype() == DType::complex64;
}

Array written_factors(const Request& request, const linalg::Lu& lu) {
  if (request.factor == 'L') return lu.lower;
  if (request.factor == 'U') return lu.upper;
  const Array places = expand_dims(arange(lu.rows.shape().back()), 1);
  const Array permutation = astype(places == expand_dims(lu.rows, -2), lu.lower.dtype());
  return request.factor ? permutation : concat({permutation, lu.lower, lu.upper}, -1);
}

std::string digits_of_factors(const Array& rcond) {
  return digits_from_rcond(min(rcond).item<double>(), rcond.dtype(), " of a solution from these factors");
}

/// The library reads one triangle, but a file whose triangles differ by more than rounding is a mistake.
void refuse_if_not_hermitian(const Array& given, const Array& factor) {
  const Array a = astype(given, factor.dtype());
  const Array sizes = sqrt(abs(linalg::diagonal(a)));
  const Array differs =
      is_asymmetric(a, matrix_transpose(a), expand_dims(sizes, -1), expand_dims(sizes, -2), a.shape().back());
  if (all(isfinite(a)).item<bool>() && any(differs).item<bool>())
    refuse_asymmetry(a.dtype(), first_place(differs));
}

}  // namespace

Array is_asymmetric(const Array& entry, const Array& mirrored, const Array& row_size,
                    const Array& column_size, std::int64_t order) {
  return abs(entry - conj(mirrored)) >
         8 * epsilon_of(entry.dtype()) * static_cast<double>(order) * row_size * column_size;
}

void refuse_asymmetry(DType dtype, const std::string& place) {
  throw NumericalError(std::string("cholesky: A is not ") + (is_complex(dtype) ? "Hermitian" : "symmetric") +
                       " at " + place + ". Use lu");
}

Result compute_lu(const Request& request, const Array& a) {
  // P, L and U are written side by side, so they need the same number of rows.
  if (a.ndim() >= 2 && a.shape().back() != *(a.shape().end() - 2))
    throw ShapeError("lu: the last two axes of shape " + to_string(a.shape()) + " must form a square matrix");
  const auto start = Clock::now();
  const linalg::LuOutcome outcome = linalg::try_lu(a);
  Result result = finish(written_factors(request, outcome.value), start);
  result.rcond = require_trust(request, outcome.rcond, outcome.status, [&] { linalg::lu(a); });
  result.digits = [=] { return digits_of_factors(outcome.rcond); };
  result.check = [=] { return check_lu(a, outcome.value); };
  return result;
}

Result compute_cholesky(const Request& request, const Array& a) {
  const auto start = Clock::now();
  const linalg::Triangle triangle = request.upper ? linalg::Triangle::upper : linalg::Triangle::lower;
  const linalg::CholeskyOutcome outcome = linalg::try_cholesky(a, triangle);
  Result result = finish(outcome.value, start);
  refuse_if_not_hermitian(a, outcome.value);
  result.rcond =
      require_trust(request, outcome.rcond, outcome.status, [&] { linalg::cholesky(a, triangle); });
  result.digits = [=] { return digits_of_factors(outcome.rcond); };
  result.check = [=] { return check_cholesky(a, outcome.value, triangle); };
  return result;
}

Result compute_det(const Request& request, const Array& a) {
  const auto start = Clock::now();
  Result result;
  if (request.logarithm) {
    const linalg::Slogdet parts = linalg::slogdet(a);
    // Two columns, even for one matrix.
    const Array pairs = stack({parts.sign, parts.logabsdet}, -1);
    result = finish(a.ndim() == 2 ? expand_dims(pairs, 0) : pairs, start);
    result.check = [=] { return check_log_determinant(a, parts); };
  } else {
    result = finish(linalg::det(a), start);
    result.check = [=, value = result.value] { return check_determinant(a, value); };
  }
  if (!all(isfinite(a)).item<bool>())
    throw NotFinite("det: A holds NaN or Inf at " + first_place(!isfinite(a)));
  result.digits = [=] { return digits_of_determinant(a); };
  if (request.logarithm) return result;

  const bool overflows = !all(isfinite(result.value)).item<bool>();
  const double least = is_single_precision(result.value) ? std::numeric_limits<float>::min()
                                                         : std::numeric_limits<double>::min();
  const Array tiny = abs(result.value) < least;
  if (overflows || (any(tiny).item<bool>() && any(tiny & (linalg::slogdet(a).sign != 0)).item<bool>())) {
    throw NotFinite(std::string("det: the determinant ") + (overflows ? "overflows " : "underflows ") +
                    std::string(to_string(result.value.dtype())) + ". Pass --log for its sign and logarithm");
  }
  return result;
}

Result compute_lstsq(const Request& request, const Array& a, const Array& b) {
  const auto start = Clock::now();
  const linalg::Lstsq fit = linalg::lstsq(a, b);
  Result result = finish(fit.solution, start);
  result.check = [=] { return check_least_squares(a, b, fit.solution); };
  if (fit.rank.size() == 0) return result;
  const auto rank = min(fit.rank).item<std::int64_t>();
  const std::int64_t full = std::min(a.shape().back(), a.shape()[a.ndim() - 2]);
  if (rank < full && !request.allow_singular) {
    const std::string which = a.ndim() == 2 ? "" : "matrix " + first_place(fit.rank == rank) + " of ";
    throw SingularMatrix("lstsq: " + which + "A has rank " + std::to_string(rank) + ", not " +
                         std::to_string(full) +
                         ", so many X fit equally well. Pass --allow-singular to write the shortest");
  }
  result.rank = rank;
  result.digits = [=] { return digits_of_fit(a, b, fit); };
  return result;
}

}  // namespace ambidex::cli
