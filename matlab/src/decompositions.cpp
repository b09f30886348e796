// Factorisations, and the numbers that come from them.
#include <cmath>
#include <limits>

#include "ambidex/linalg.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/sorting.hpp"
#include "matrices.hpp"

namespace ambidex::matlab {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// `order` is 1, 2 or Inf.
linalg::Norm norm_of_order(double order) {
  return order == 1 ? linalg::Norm::one : order == 2 ? linalg::Norm::two : linalg::Norm::inf;
}

void require_finite(const Array& status) {
  if (status.item<int>() == static_cast<int>(linalg::Status::not_finite))
    throw NotFinite("the matrix holds NaN or Inf, or its factors overflow");
}

/// A `rows` × `columns` matrix with `values` on its diagonal.
Array diagonal_matrix(const Array& values, std::int64_t rows, std::int64_t columns) {
  Array result = zeros({rows, columns}, values.dtype());
  result.set({arange(values.size()), arange(values.size())}, values);
  return result;
}

bool take_economy(Call& call) {
  const bool named = call.take("econ");
  call.finish_options(2);
  if (call.count() == 2 && call.number(1) != 0) refuse("the second argument must be 0 or 'econ'");
  return named || call.count() == 2;
}

void factor_lu(Call& call) {
  const bool as_vector = call.take("vector");
  call.take("matrix");
  call.finish_options(1);
  const linalg::LuOutcome outcome = linalg::try_lu(matrix_of(call, 0));
  require_finite(outcome.status);
  const auto& [rows, lower, upper] = outcome.value;
  if (call.wanted == 1) {
    const Slice shared = {0, row_count(upper)};
    Array both = row_count(lower) > row_count(upper) ? lower : upper;
    both.set({shared, shared}, tril(lower[shared], -1) + upper(whole, shared));
    return give_pages(call, both);
  }
  give_pages(call, call.wanted == 2 ? lower[argsort(rows)] : lower);
  give_pages(call, upper);
  if (call.wanted == 2) return;
  give_pages(call, floating(as_vector ? (rows + 1)[newaxis] : rows(whole, newaxis) == arange(rows.size())));
}

void factor_cholesky(Call& call) {
  call.take("upper");
  const auto triangle = call.take("lower") ? linalg::Triangle::lower : linalg::Triangle::upper;
  call.finish_options(1);
  const Array given = require_square(matrix_of(call, 0));
  const Array a = triangle == linalg::Triangle::lower ? tril(given) : triu(given);
  linalg::CholeskyOutcome outcome = linalg::try_cholesky(a, triangle);
  require_finite(outcome.status);
  const auto minor = outcome.failed_minor.item<std::int64_t>();
  if (minor != 0 && call.wanted == 1) {
    throw Problem(
        "gpuArray:notPositiveDefinite",
        "the matrix is not positive definite: see its leading minor of order " + std::to_string(minor));
  }
  if (minor != 0) outcome = linalg::try_cholesky(a(Slice{0, minor - 1}, Slice{0, minor - 1}), triangle);
  give_pages(call, outcome.value);
  call.give(host_row({minor}));
}

void factor_qr(Call& call) {
  const bool economy = take_economy(call);
  const Array a = matrix_of(call, 0);
  const linalg::Qr factors = linalg::qr(a, !economy && call.wanted > 1);
  if (call.wanted > 1) give_pages(call, factors.q);
  const std::int64_t missing = economy ? 0 : row_count(a) - row_count(factors.r);
  give_pages(call, concat({factors.r, zeros({missing, column_count(a)}, a.dtype())}));
}

void factor_svd(Call& call) {
  const bool by_zero = call.count() == 2 && !call.is_text(1);
  const bool economy = take_economy(call);
  const Array a = matrix_of(call, 0);
  if (call.wanted == 1) return call.give({linalg::svdvals(a), true});
  // The option 0 economises on tall matrices only.
  const linalg::Svd factors = linalg::svd(a, !economy || (by_zero && row_count(a) <= column_count(a)));
  give_pages(call, factors.u);
  give_pages(call, diagonal_matrix(factors.s, column_count(factors.u), row_count(factors.vh)));
  call.give(conj(factors.vh));
}

/// Both are real when a real matrix has only real eigenvalues.
linalg::Eig eigenpairs(const Array& a, bool with_vectors) {
  if (all(a == conj(transpose(a))).item<bool>()) {
    if (!with_vectors) return {linalg::eigvalsh(a), {}};
    const linalg::Eigh pairs = linalg::eigh(a);
    return {pairs.eigenvalues, pairs.eigenvectors};
  }
  linalg::Eig pairs = with_vectors ? linalg::eig(a) : linalg::Eig{linalg::eigvals(a), {}};
  if (is_complex(a.dtype()) || any(imag(pairs.eigenvalues) != 0).item<bool>()) return pairs;
  return {real(pairs.eigenvalues), with_vectors ? real(pairs.eigenvectors) : Array()};
}

void factor_eigen(Call& call) {
  const bool as_vector = call.take("vector");
  const bool as_matrix = call.take("matrix") || (call.wanted > 1 && !as_vector);
  call.finish_options(1);
  const Array a = require_square(matrix_of(call, 0));
  if (!all(isfinite(a)).item<bool>()) throw NotFinite("the matrix holds NaN or Inf");
  if (call.wanted > 2) unsupported("output 3");
  const auto [values, vectors] = eigenpairs(a, call.wanted > 1);
  if (call.wanted > 1) give_pages(call, vectors);
  const std::int64_t n = row_count(a);
  call.give(as_matrix || n == 0 ? diagonal_matrix(values, n, n) : values);
}

void give_condition(Call& call) {
  const bool frobenius = call.take("fro");
  call.finish_options(frobenius ? 1 : 2);
  const double order = call.count() == 2 ? call.number(1) : 2;
  const Array a = matrix_of(call, 0);
  if (a.size() == 0 || (order != 1 && order != 2 && order != infinity) || !all(isfinite(a)).item<bool>())
    unsupported("this norm, or a matrix that is empty or not finite,");
  call.give({linalg::cond(a, frobenius ? linalg::Norm::frobenius : norm_of_order(order)), true});
}

void give_vector_norms(Call& call) {
  call.finish_options(3);
  const double order = call.has(1) ? call.number(1) : 2;
  if (!(order > 0)) refuse("the order must be positive");
  const int dimension = call.dimension(2, call.array(0));
  const Array x = padded(floating(call.array(0)), dimension + 1);
  if (x.size() == 0) unsupported("an empty array");
  call.give({linalg::vector_norm(x, axis_of(x, dimension), true, order), true});
}

Array norm_of(Call& call) {
  const bool frobenius = call.take("fro");
  const bool largest = call.take("inf") || call.take("Inf");
  call.finish_options(frobenius || largest ? 1 : 2);
  const double order = largest ? infinity : call.count() == 2 ? call.number(1) : 2;
  const Array a = frobenius ? pages_of(call, 0) : matrix_of(call, 0);
  if (a.size() == 0) return zeros({}, real_type(a.dtype()));
  if (frobenius || is_vector(a)) return linalg::vector_norm(a, {}, false, order);
  if (order != 1 && order != 2 && order != infinity)
    unsupported("a matrix norm other than 1, 2, Inf and 'fro'");
  return linalg::matrix_norm(a, norm_of_order(order));
}

}  // namespace

void add_decompositions(Operations& table) {
  table["lu"] = {1, 2, factor_lu};
  table["chol"] = {1, 2, factor_cholesky};
  table["qr"] = {1, 2, factor_qr};
  table["svd"] = {1, 2, factor_svd};
  table["eig"] = {1, 2, factor_eigen};
  table["norm"] = {1, 2, [](Call& call) { call.give({norm_of(call), true}); }};
  table["cond"] = {1, 2, give_condition};
  table["vecnorm"] = {1, 3, give_vector_norms};
  table["det"] = {1, 1, [](Call& call) { call.give(linalg::det(require_square(matrix_of(call, 0)))); }};
  table["trace"] = {1, 1, [](Call& call) { call.give(linalg::trace(require_square(matrix_of(call, 0)))); }};
  table["pinv"] = {1, 2, [](Call& call) {
                     call.finish_options(1);
                     give_pages(call, linalg::pinv(matrix_of(call, 0)));
                   }};
  table["rank"] = {1, 2, [](Call& call) {
                     call.finish_options(1);
                     call.give(floating(linalg::matrix_rank(matrix_of(call, 0))));
                   }};
}

}  // namespace ambidex::matlab
