// Norms of vectors and matrices, and condition numbers.
#include <cmath>
#include <limits>

#include "ambidex/compile.hpp"
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/linalg/scaling.hpp"
#include "ops/linalg/singular.hpp"
#include "ops/operands.hpp"

namespace ambidex::linalg {
namespace {

Array sum_of_powers(const Array& x, const Axes& axes, double order) {
  if (order != 2) return sum(pow(abs(x), order), axes, true);
  return sum(is_complex(x.dtype()) ? square(real(x)) + square(imag(x)) : square(x), axes, true);
}

/// One pass does when no power leaves the range. Otherwise the elements are measured against the one whose
/// power is largest.
Array power_norm(const Array& x, const Axes& axes, double order) {
  const auto root = [&](const Array& total) { return order == 2 ? sqrt(total) : pow(total, 1 / order); };
  const bool single = real_type(x.dtype()) == DType::float32;
  const double least_normal = single ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  const Array total = engine::stored(sum_of_powers(x, axes, order));
  const Array out_of_range = (total < least_normal / epsilon(x.dtype())) | isinf(total);
  if (x.size() == 0 || (!is_recording() && !any(out_of_range).item<bool>())) return root(total);
  const Array extreme = order > 0 ? max(abs(x), axes, true) : min(abs(x), axes, true);
  const Array unit = where(isfinite(extreme) & (extreme > 0), extreme, 1);
  return where(out_of_range, unit * root(sum_of_powers(abs(x) / unit, axes, order)), root(total));
}

/// The largest or smallest along `axes`, which stay. The largest of no magnitudes is 0.
Array extreme_magnitude(std::string_view name, const Array& magnitudes, const Axes& axes, bool largest) {
  if (reduced_count(magnitudes.shape(), axis_mask(name, axes, magnitudes.shape().size())) > 0)
    return largest ? max(magnitudes, axes, true) : min(magnitudes, axes, true);
  if (largest) return sum(magnitudes, axes, true);
  throw ShapeError(text("{}: this order takes the smallest of some values, and there are none", name));
}

/// A matrix with NaN or Inf has no singular values, and the sum of its magnitudes stands for its norm.
Array singular_norm(const Array& a, Norm order) {
  const Array finite = all(isfinite(a), {-2, -1}, true);
  const bool all_finite = all(finite).item<bool>();
  const Array values = expand_dims(svdvals(all_finite ? a : where(finite, a, 0)), -1);
  const Array norms = order == Norm::nuclear
                          ? sum(values, -2, true)
                          : extreme_magnitude("matrix_norm", values, -2, order == Norm::two);
  return all_finite ? norms : where(finite, norms, sum(abs(a), {-2, -1}, true));
}

/// With the last two axes kept.
Array kept_matrix_norm(const Array& a, Norm order) {
  switch (order) {
    case Norm::frobenius: return power_norm(a, {-2, -1}, 2);
    case Norm::one:
    case Norm::minus_one:
      return extreme_magnitude("matrix_norm", sum(abs(a), -2, true), -1, order == Norm::one);
    case Norm::inf:
    case Norm::minus_inf:
      return extreme_magnitude("matrix_norm", sum(abs(a), -1, true), -2, order == Norm::inf);
    default: return singular_norm(a, order);
  }
}

Array kept_vector_norm(const Array& x, const Axes& axes, double order) {
  if (order == 0) return sum(where(isnan(x), abs(x), x != 0), axes, true);
  if (order == 1) return sum(abs(x), axes, true);
  if (std::isinf(order)) return extreme_magnitude("vector_norm", abs(x), axes, order > 0);
  return power_norm(x, axes, order);
}

}  // namespace

Array vector_norm(const Array& x, const Axes& axes, bool keepdims, double order) {
  if (std::isnan(order)) throw ValueError("vector_norm: the order is NaN");
  const AxisMask mask = axis_mask("vector_norm", axes, x.shape().size());
  return reshape(kept_vector_norm(ops::cast(x, ops::working_type(x.dtype())), axes, order),
                 reduced_shape(x.shape(), mask, keepdims));
}

Array matrix_norm(const Array& a, Norm order, bool keepdims) {
  ops::require_matrix("matrix_norm", a);
  const Array norms = kept_matrix_norm(ops::cast(a, ops::working_type(a.dtype())), order);
  return keepdims ? norms : squeeze(norms, {-2, -1});
}

Array cond(const Array& a, Norm order) {
  const bool by_values = order == Norm::two || order == Norm::minus_two;
  const ops::Problem problem = by_values ? ops::matrix_problem("cond", a) : ops::square_problem("cond", a);
  if (problem.rows() == 0 || problem.columns() == 0) {
    throw ShapeError(text("cond: the matrices of shape {} have no elements, and so no condition number",
                          to_string(a.shape())));
  }
  if (a.size() == 0) return problem.real_zeros_for_each({});
  if (by_values) {
    const Array values = ops::relative_singular_values(problem);
    const Array largest = values(whole, 0);
    const Array smallest = values(whole, -1);
    return problem.unstacked(
        where(largest == 0, INFINITY, order == Norm::two ? largest / smallest : smallest / largest));
  }
  const Array scaled = ops::scale_by_power_of_two(
      problem.matrices, ops::usable(ops::checked_exponents(problem, problem.matrices, {1, 2})));
  const Outcome inverse = try_inv(scaled);
  const Array product = matrix_norm(scaled, order) * matrix_norm(inverse.value, order);
  return problem.unstacked(where(inverse.status >= static_cast<int>(Status::singular), INFINITY, product));
}

}  // namespace ambidex::linalg
