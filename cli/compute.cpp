#include "compute.hpp"

#include <chrono>
#include <cmath>
#include <sstream>

#include "digits.hpp"
#include "factor.hpp"
#include "orthogonal.hpp"

namespace ambidex::cli {
namespace {

/// In a file, true and false are 1 and 0.
Array as_numbers(const Array& x) { return x.dtype() == DType::boolean ? astype(x, DType::int64) : x; }

Array combine(const Request& request, const Array& a, const Array& b) {
  if (request.command == "matmul") return matmul(a, b);
  Array sum = a + b;
  // A vector and a one-column table would otherwise add up to a square.
  if (sum.shape() != a.shape() && sum.shape() != b.shape()) {
    throw ShapeError("add: shapes " + to_string(a.shape()) + " and " + to_string(b.shape()) +
                     " differ, and neither repeats to fill the other");
  }
  return sum;
}

void refuse_if_not_finite(const Request& request, const std::vector<Array>& inputs, const Array& value) {
  if (request.allow_not_finite || all(isfinite(value)).item<bool>()) return;
  std::string cause = "the result overflows " + std::string(to_string(value.dtype())) + " at " +
                      first_place(!isfinite(value));
  for (std::size_t i = inputs.size(); i-- > 0;) {
    if (!all(isfinite(inputs[i])).item<bool>())
      cause = std::string(i == 0 ? "A" : "B") + " holds NaN or Inf at " + first_place(!isfinite(inputs[i]));
  }
  throw NotFinite(request.command + ": " + cause + ". Pass --allow-not-finite to write the result anyway");
}

/// Integers wrap around by a multiple of 2^bits, which the same work in float64 shows.
void refuse_if_wrapped(const Request& request, const std::vector<Array>& inputs, const Array& value) {
  const Array unbounded =
      combine(request, astype(inputs[0], DType::float64), astype(inputs[1], DType::float64));
  const Array wrapped =
      abs(unbounded - value) > std::ldexp(0.5, 8 * static_cast<int>(itemsize(value.dtype())));
  if (!any(wrapped).item<bool>()) return;
  throw NumericalError(request.command + ": the result overflows " + std::string(to_string(value.dtype())) +
                       " at " + first_place(wrapped) + ". Pass --dtype float64");
}

}  // namespace

std::string first_place(const Array& mask) {
  Shape index = mask.shape();
  auto position = argmax(mask).item<std::int64_t>();
  for (std::size_t axis = index.size(); axis-- > 0;)
    position /= std::exchange(index[axis], position % index[axis]);
  return to_string(index);
}

std::optional<double> require_trust(const Request& request, const Array& rcond, const Array& status,
                                    const std::function<void()>& explain) {
  using linalg::Status;
  if (status.size() == 0) return std::nullopt;
  const auto has = [&](Status wanted) { return status == static_cast<int>(wanted); };
  const auto which = [&](const Array& mask) {
    return status.ndim() == 0 ? "A" : "matrix " + first_place(mask) + " of A";
  };
  // A singular matrix has no inverse, but it does have LU factors.
  const Array doubtful = has(Status::ill_conditioned) |
                         (has(Status::singular) & (request.command == "lu" && request.allow_singular));
  if (!all(has(Status::ok) | doubtful | has(Status::unstable)).item<bool>()) {
    explain();
    throw NumericalError(request.command + ": A is singular or not finite");
  }
  if (any(has(Status::unstable)).item<bool>()) {
    throw NumericalError(
        request.command + ": the factors of " + which(has(Status::unstable)) +
        " grow so much that their product loses its accuracy. Use solve or inv, which then turn to QR");
  }
  const auto smallest = min(rcond).item<double>();
  if (request.allow_singular || !any(doubtful).item<bool>()) return smallest;
  refuse_ill_conditioned(request, which(doubtful), smallest);
}

void refuse_ill_conditioned(const Request& request, const std::string& matrix, double rcond) {
  throw SingularMatrix(
      request.command + ": " + matrix + " is singular to working precision: rcond is " + rounded(rcond) +
      " after scaling, so the result may have no correct digits. Pass --allow-singular to write it anyway");
}

Result finish(const Array& value, std::chrono::steady_clock::time_point start) {
  eval(value);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return {value, current_device() == Device::automatic ? value.device() : current_device(), taken.count()};
}

Result compute(const Request& request, const std::vector<Array>& inputs) {
  const auto start = std::chrono::steady_clock::now();
  const Array& a = inputs.front();
  const Array& b = inputs.back();
  if (request.command == "lu") return compute_lu(request, a);
  if (request.command == "cholesky") return compute_cholesky(request, a);
  if (request.command == "qr") return compute_qr(request, a);
  if (request.command == "eig") return compute_eig(request, a);
  if (request.command == "svd") return compute_svd(request, a);
  if (request.command == "det") return compute_det(request, a);
  if (request.command == "lstsq") return compute_lstsq(request, a, b);
  if (request.command == "add" || request.command == "matmul") {
    Result result = finish(combine(request, as_numbers(a), as_numbers(b)), start);
    (is_integer(result.value.dtype()) ? refuse_if_wrapped : refuse_if_not_finite)(request, inputs,
                                                                                  result.value);
    result.check = [=, check = request.command == "add" ? check_sum : check_product, value = result.value] {
      return check(a, b, value);
    };
    return result;
  }
  const bool inverts = request.command == "inv";
  const linalg::Outcome outcome = inverts ? linalg::try_inv(a) : linalg::try_solve(a, b);
  Result result = finish(outcome.value, start);
  result.rcond = require_trust(request, outcome.rcond, outcome.status,
                               [&] { inverts ? linalg::inv(a) : linalg::solve(a, b); });
  result.digits = [=] {
    return digits_from_rcond(min(outcome.rcond).item<double>(), outcome.value.dtype(),
                             " in the largest entries");
  };
  result.check = [=] {
    return inverts ? check_inverse(a, outcome.value) : check_solution(a, b, outcome.value);
  };
  return result;
}

std::string extents_of(const Array& x, const std::string& separator) {
  std::string extents = x.ndim() == 0 ? "1" : "";
  for (const std::int64_t extent : x.shape())
    extents += (extents.empty() ? "" : separator) + std::to_string(extent);
  return extents;
}

std::string without_operation(const std::string& message) {
  const std::size_t end = message.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789");
  return end != std::string::npos && message.compare(end, 2, ": ") == 0 ? message.substr(end + 2) : message;
}

std::string rounded(double number) {
  std::ostringstream stream;
  stream.precision(3);
  stream << number;
  return stream.str();
}

std::string duration_of(double seconds) {
  return seconds < 0.999 ? rounded(1000 * seconds) + " ms" : rounded(seconds) + " s";
}

}  // namespace ambidex::cli
