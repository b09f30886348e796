#include "distributed/trust.hpp"

#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/detail/for_distributed.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "base/text.hpp"
#include "distributed/collective.hpp"

namespace ambidex::distributed {
namespace {

using linalg::Status;

void check_shapes(const Problem& problem, bool must_be_square) {
  const Shape& shape = problem.a.shape();
  if (shape.size() != 2 || (must_be_square && shape[0] != shape[1])) {
    throw ShapeError(text("{}: shape {} is not that of a {}matrix", problem.name, to_string(shape),
                          must_be_square ? "square " : ""));
  }
  if (problem.b == nullptr) return;
  require_one_grid(problem.name, problem.a, *problem.b);
  if (problem.b->shape()[0] != shape[0]) {
    throw ShapeError(
        text("{}: a matrix of shape {} needs right-hand sides with {} rows, but their shape is {}",
             problem.name, to_string(shape), shape[0], to_string(problem.b->shape())));
  }
}

/// Exponents are added rather than values multiplied, so that nothing underflows on the way.
Array normalising_exponents(const Matrix& x, const Array& shift, int axis) {
  const Array largest = max(map(detail::binary_exponents, x) + shift, axis);
  Array exponents = expand_dims(where(isfinite(largest), -largest, 0), axis);
  eval(exponents);
  return exponents;
}

}  // namespace

DType Problem::dtype() const {
  const DType common = b != nullptr ? result_type(a.dtype(), b->dtype()) : a.dtype();
  return is_floating(common) ? common : DType::float64;
}

Shape Problem::shape() const {
  Shape result = b != nullptr ? b->shape() : a.shape();
  result[0] = a.shape().back();
  return result;
}

Outcome solve_problem(const Problem& problem, bool must_be_square, FunctionRef<Outcome()> work) {
  return collectively(problem.name, problem.grid(), [&] {
    checkpoint(problem.grid(), text("{} of {}{}", problem.name, describe(problem.a),
                                    problem.b != nullptr ? " and " + describe(*problem.b) : ""));
    check_shapes(problem, must_be_square);
    const Shape shape = problem.shape();
    const bool is_empty = problem.a.shape()[0] == 0 || shape[0] == 0 || shape.back() == 0;
    return is_empty ? Outcome{zeros(problem.grid(), shape, problem.dtype()), 1} : work();
  });
}

Outcome attempt(const Problem& problem, const std::function<Outcome(const Problem&)>& solve) {
  const auto failure = [&](const Error& error, Status status, double rcond) {
    return Outcome{
        {problem.grid(), problem.shape(), asarray(NAN, problem.dtype())}, rcond, status, error.what()};
  };
  try {
    return solve(problem);
  } catch (const SingularMatrix& error) {
    return failure(error, Status::singular, 0);
  } catch (const NotFinite& error) {
    return failure(error, Status::not_finite, NAN);
  } catch (const NotPositiveDefinite& error) {
    return failure(error, Status::not_positive_definite, NAN);
  } catch (const NumericalError& error) {
    return failure(error, Status::unstable, NAN);
  }
}

Matrix deliver(Outcome outcome) {
  if (outcome.status != Status::ok) detail::issue({Warning::Kind::ill_conditioned, outcome.message});
  return std::move(outcome.value);
}

void require_finite(std::string_view operation, const Matrix& x, std::string_view noun) {
  const auto place = find_first(x.with_aligned(!isfinite(x.align(x))));
  if (!place) return;
  throw NotFinite(text("{}: the {} holds {} at {}. Replace or remove such entries", operation, noun,
                       find_first(map(isnan, x)) == place ? "NaN" : "Inf", to_string(*place)));
}

std::optional<std::int64_t> first_zero(const Grid& grid, const Array& pivots) {
  const auto first =
      static_cast<std::int64_t>(agreed(grid, where(any(pivots == 0), argmax(pivots == 0), -1)));
  return first >= 0 ? std::optional(first) : std::nullopt;
}

Matrix Scaled::operator()() const {
  return original.with_aligned(
      detail::times_power_of_two(original.align(original), original.align(rows) + original.align(columns)));
}

Scaled scale_columns(const Matrix& x, DType dtype, const Array& rows) {
  const Matrix original = as_columns(astype(x, dtype));
  return {original, rows, normalising_exponents(original, rows, 0)};
}

Scaled scale_rows(const Matrix& x, DType dtype) {
  const Matrix original = astype(x, dtype);
  const Array none = ambidex::zeros({1, 1}, real_type(dtype));
  return {original, normalising_exponents(original, none, 1), none};
}

Array times(const Matrix& a, const Array& x, bool adjoint) {
  return adjoint ? conj(sum(a * expand_dims(conj(x), 1), 0)) : sum(a * x, 1);
}

Matrix adjoint_of(const Matrix& x) { return is_complex(x.dtype()) ? map(conj, transpose(x)) : transpose(x); }

double estimate_rcond(const Problem& problem, std::int64_t order, double norm,
                      FunctionRef<Matrix(const Matrix& rhs, bool adjoint)> solve) {
  const auto solve_whole = [&](const Array& rhs, bool adjoint) {
    return gather(solve(distribute(problem.grid(), rhs), adjoint));
  };
  return agreed(problem.grid(), detail::reciprocal_condition(order, problem.dtype(), norm, solve_whole));
}

bool is_small(const Grid& grid, const Array& residual, const Array& scale, double roundoffs) {
  const Array limit = scale * (roundoffs * epsilon(residual.dtype()) / 2);
  return agreed(grid, (ambidex::sum(abs(residual)) <= limit) & isfinite(limit)) != 0;
}

Outcome conclude(const Problem& problem, const Scaled& result, double rcond) {
  const DType dtype = problem.dtype();
  const Matrix value = resized(result(), problem.shape());
  if (find_first(value.with_aligned(!isfinite(value.align(value))))) {
    throw NotFinite(text("{}: the result for the matrix overflows {}. Rescale the problem", problem.name,
                         to_string(dtype)));
  }
  if (rcond >= epsilon(dtype)) return {value, rcond};
  return {
      value, rcond, Status::ill_conditioned,
      text("{}: the matrix is ill-conditioned: rcond is {:.2g} after scaling, below {}'s epsilon of {:.2g}. "
           "The result may have no correct digits",
           problem.name, rcond, to_string(real_type(dtype)), epsilon(dtype))};
}

void refuse_residual(const Problem& problem) {
  throw NumericalError(
      text("{}: the result's residual is larger than rounding explains. Check the BLAS and "
           "the MPI that every rank uses",
           problem.name));
}

}  // namespace ambidex::distributed
