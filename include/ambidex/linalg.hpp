// Dense linear algebra. Leading axes are batches, and broadcast. docs/linear-algebra.md says what each
// result can be trusted for.
#pragma once

#include <cstdint>

#include "ambidex/array.hpp"

namespace ambidex {

/// The matrix product, with NumPy's rules for vectors and batches.
Array matmul(const Array& a, const Array& b);

namespace linalg {

/// The inverse of each matrix, with a small left residual ‖I − XA‖. Integers are inverted in float64.
/// Throws NotFinite for NaN or Inf and SingularMatrix for a zero pivot. Warns when the reciprocal condition
/// number, after row and column scaling, is below the type's epsilon.
Array inv(const Array& a);

/// Solves `a x = b`, throwing and warning as `inv` does. A 1-D `b` is one vector; otherwise its last two
/// axes hold right-hand sides as columns.
Array solve(const Array& a, const Array& b);

/// How the work on one matrix ended.
enum class Status : std::int32_t {
  ok,
  ill_conditioned,  ///< rcond is below epsilon, so the result may have no correct digits.
  singular,         ///< A pivot was exactly zero. The result is NaN, and rcond is 0.
  not_finite,       ///< The input holds NaN or Inf, or the result overflows. The result and rcond are NaN.
};

struct Outcome {
  Array value;
  Array rcond;   ///< Per matrix: the reciprocal 1-norm condition number after scaling.
  Array status;  ///< Per matrix: a `Status`, as int32.
};

/// `inv` and `solve` that report on each matrix, and neither throw nor warn over the values.
Outcome try_inv(const Array& a);
Outcome try_solve(const Array& a, const Array& b);

}  // namespace linalg
}  // namespace ambidex
