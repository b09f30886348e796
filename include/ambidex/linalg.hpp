// Dense linear algebra. Leading axes are batches, and broadcast. Integers are factored in float64.
// docs/linear-algebra.md and docs/decompositions.md say what each result can be trusted for.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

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
  singular,         ///< A pivot was exactly zero, and rcond is 0. An inverse or a solution is NaN.
  not_finite,       ///< The input holds NaN or Inf, or the result overflows. The result and rcond are NaN.
  not_positive_definite,  ///< A leading minor is not positive. The Cholesky factor and rcond are NaN.
  unstable,               ///< The LU factors grew so much that their product is not the matrix.
};

struct Outcome {
  Array value;
  Array rcond;   ///< Per matrix: the reciprocal 1-norm condition number after scaling.
  Array status;  ///< Per matrix: a `Status`, as int32.
};

/// `inv` and `solve` that report on each matrix, and neither throw nor warn over the values.
Outcome try_inv(const Array& a);
Outcome try_solve(const Array& a, const Array& b);

/// MATLAB's `a \ b`: `try_solve`, with the solution of `lstsq` for a matrix that is singular or rectangular.
/// A right-hand side that holds NaN or Inf gives NaN, and affects neither the others nor the status. For
/// rectangular matrices rcond is NaN, and errors are thrown as by `lstsq`.
Outcome solve_or_lstsq(const Array& a, const Array& b);

/// Row `i` of `lower` times `upper` is row `rows[i]` of the matrix.
struct Lu {
  Array rows;   ///< int64.
  Array lower;  ///< With ones on its diagonal.
  Array upper;
};

/// LU with partial pivoting. For m × n matrices, `lower` has min(m, n) columns. It throws and warns as `inv`
/// does, except that a rectangular matrix is never called singular or ill-conditioned, and its rcond is NaN.
Lu lu(const Array& a);

struct LuOutcome {
  Lu value;  ///< A singular matrix has its factors too.
  Array rcond;
  Array status;
};
LuOutcome try_lu(const Array& a);

enum class Triangle { lower, upper };

/// The L with a = L Lᴴ, or the U with a = Uᴴ U, from that triangle of `a` alone. Throws NotPositiveDefinite,
/// naming the minor, and otherwise throws and warns as `inv` does.
Array cholesky(const Array& a, Triangle triangle = Triangle::lower);

struct CholeskyOutcome {
  Array value;
  Array rcond;
  Array status;
  Array failed_minor;  ///< Per matrix: the order of the first leading minor that is not positive, or 0.
};
CholeskyOutcome try_cholesky(const Array& a, Triangle triangle = Triangle::lower);

/// Matrices that are factored once, for any number of later solves. Copies share the factors.
class LuFactors {
 public:
  /// Throws and warns as `solve` does.
  explicit LuFactors(const Array& a);

  /// `solve(a, b)` in O(n²) for each column, in the precision of the factors.
  Array solve(const Array& b) const;
  Array rcond() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// The same for positive definite matrices, at half the work.
class CholeskyFactor {
 public:
  /// Reads, throws and warns as `cholesky` does.
  explicit CholeskyFactor(const Array& a);

  Array solve(const Array& b) const;
  Array rcond() const;
  Array lower() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// Solves with one triangle of `a`. Throws NotFinite, or SingularMatrix for a zero on the diagonal.
Array solve_triangular(const Array& a, const Array& b, Triangle triangle, bool unit_diagonal = false);

/// NaN for a matrix that holds NaN or Inf. It overflows or underflows only if the determinant itself does.
Array det(const Array& a);

/// The determinant is `sign * exp(logabsdet)`. For a singular matrix they are 0 and -Inf.
struct Slogdet {
  Array sign;
  Array logabsdet;
};
Slogdet slogdet(const Array& a);

// The functions from here to `cond` throw NotFinite for NaN or Inf.

struct Qr {
  Array q;
  Array r;
};
/// For m × n matrices, Q has min(m, n) columns, or m if `complete`.
Qr qr(const Array& a, bool complete = false);

struct Eigh {
  Array eigenvalues;   ///< Real and ascending.
  Array eigenvectors;  ///< As columns.
};
/// For Hermitian matrices, given by their lower triangles.
Eigh eigh(const Array& a);
Array eigvalsh(const Array& a);

/// The generalised problem a x = λ b x. `b` is positive definite, and is read and judged as by `cholesky`.
/// The eigenvectors are scaled so that Xᴴ b X = I.
Eigh generalized_eigh(const Array& a, const Array& b);
Array generalized_eigvalsh(const Array& a, const Array& b);

/// Both are complex, also for a real matrix.
struct Eig {
  Array eigenvalues;   ///< In no particular order.
  Array eigenvectors;  ///< As columns of length 1.
};
/// For any square matrices. `eig` warns when the eigenvectors are dependent to working precision.
Eig eig(const Array& a);
Array eigvals(const Array& a);

/// The matrix exponential. Throws NotFinite if it overflows, and warns if it may have no correct digits.
Array expm(const Array& a);

/// a = u diag(s) vh, with `s` real and descending.
struct Svd {
  Array u;
  Array s;
  Array vh;
};
Svd svd(const Array& a, bool full_matrices = true);
Array svdvals(const Array& a);

/// Singular values up to `rtol` times the largest count as zero. It is one number or one for each matrix, and
/// by default max(m, n) times the type's epsilon.
Array pinv(const Array& a, const std::optional<Operand>& rtol = std::nullopt);
Array matrix_rank(const Array& a, const std::optional<Operand>& rtol = std::nullopt);

struct Lstsq {
  Array solution;
  Array residuals;  ///< ‖b − a x‖₂² for each right-hand side.
  Array rank;       ///< Per matrix, as int64.
};
/// The shortest x that minimises ‖b − a x‖₂, with `b` as in `solve`. The rank is that of `matrix_rank` after
/// the columns have been scaled, so it does not depend on their units.
Lstsq lstsq(const Array& a, const Array& b, std::optional<double> rtol = std::nullopt);

/// `one` and `inf` are the largest sum of a column and of a row, and `two` is the largest singular value.
/// The negative orders take the smallest instead.
enum class Norm { frobenius, nuclear, one, two, inf, minus_one, minus_two, minus_inf };

/// ‖a‖ ‖a⁻¹‖, without scaling. It is Inf for a singular matrix. Only the 2-norms take a rectangular one.
Array cond(const Array& a, Norm order = Norm::two);

/// Norms pass NaN and Inf on, and overflow or underflow only if the norm itself does.
Array matrix_norm(const Array& a, Norm order = Norm::frobenius, bool keepdims = false);
/// Order 0 counts the elements that are not zero, and ±Inf gives the extreme magnitudes.
Array vector_norm(const Array& x, const Axes& axes = {}, bool keepdims = false, double order = 2);

/// By repeated squaring. A negative power is one of `inv(a)`.
Array matrix_power(const Array& a, std::int64_t power);

/// Diagonal `offset` of each matrix, which is above the main one when positive, and its sum.
Array diagonal(const Array& a, std::int64_t offset = 0);
Array trace(const Array& a, std::int64_t offset = 0, std::optional<DType> dtype = std::nullopt);

/// The cross products of vectors of three elements along `axis`. The other axes broadcast.
Array cross(const Array& a, const Array& b, int axis = -1);

/// The matrix of every product of an element of the vector `a` with one of the vector `b`.
Array outer(const Array& a, const Array& b);

}  // namespace linalg
}  // namespace ambidex
