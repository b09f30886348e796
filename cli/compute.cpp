#include "compute.hpp"

#include <chrono>
#include <cmath>
#include <sstream>

namespace ambidex::cli {
namespace {

/// The index of the first true element.
std::string first_place(const Array& mask) {
  Shape index = mask.shape();
  auto position = argmax(mask).item<std::int64_t>();
  for (std::size_t axis = index.size(); axis-- > 0;)
    position /= std::exchange(index[axis], position % index[axis]);
  return to_string(index);
}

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

void refuse_if_untrusted(const Request& request, const std::vector<Array>& inputs,
                         const linalg::Outcome& outcome) {
  const auto worst = static_cast<linalg::Status>(max(outcome.status).item<std::int32_t>());
  if (worst == linalg::Status::ok) return;
  if (worst != linalg::Status::ill_conditioned) {
    // The throwing forms say which entry or pivot is at fault.
    request.command == "inv" ? linalg::inv(inputs[0]) : linalg::solve(inputs[0], inputs[1]);
    throw NumericalError(request.command + ": A is singular or not finite");
  }
  if (request.allow_singular) return;
  const std::string which =
      outcome.status.ndim() == 0 ? "" : "matrix " + first_place(outcome.status != 0) + " of ";
  throw SingularMatrix(
      request.command + ": " + which + "A is singular to working precision: rcond is " +
      rounded(min(outcome.rcond).item<double>()) +
      " after scaling, so the result may have no correct digits. Pass --allow-singular to write it anyway");
}

}  // namespace

Result compute(const Request& request, const std::vector<Array>& inputs) {
  const auto start = std::chrono::steady_clock::now();
  const auto finish = [&](const Array& value) {
    eval(value);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    return Result{value, current_device() == Device::automatic ? value.device() : current_device(),
                  taken.count()};
  };
  if (request.command == "add" || request.command == "matmul") {
    Result result = finish(combine(request, as_numbers(inputs[0]), as_numbers(inputs[1])));
    (is_integer(result.value.dtype()) ? refuse_if_wrapped : refuse_if_not_finite)(request, inputs,
                                                                                  result.value);
    return result;
  }
  const linalg::Outcome outcome =
      request.command == "inv" ? linalg::try_inv(inputs[0]) : linalg::try_solve(inputs[0], inputs[1]);
  Result result = finish(outcome.value);
  if (outcome.status.size() == 0) return result;
  refuse_if_untrusted(request, inputs, outcome);
  result.rcond = min(outcome.rcond).item<double>();
  return result;
}

Verdict check(const Request& request, const std::vector<Array>& inputs, const Array& value) {
  if (request.command == "add") return check_sum(inputs[0], inputs[1], value);
  if (request.command == "matmul") return check_product(inputs[0], inputs[1], value);
  return request.command == "inv" ? check_inverse(inputs[0], value)
                                  : check_solution(inputs[0], inputs[1], value);
}

std::string rounded(double number) {
  std::ostringstream stream;
  stream.precision(3);
  stream << number;
  return stream.str();
}

}  // namespace ambidex::cli
