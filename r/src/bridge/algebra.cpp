// Dense and sparse linear algebra, and Fourier transforms. What is stored is the transpose of R's matrix.
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/fft.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/sparse_linalg.hpp"
#include "call.hpp"

namespace ambidex::r {
namespace {

using sparse::CsrArray;

Array matrix(const Call& call, std::size_t i) { return transpose(call.array(i)); }
bool is_sparse(const Call& call, std::size_t i) { return call.stored(i).snapshot->sparse().has_value(); }
const CsrArray& compressed(const Call& call, std::size_t i) {
  return call.stored(i).snapshot->sparse().value();
}
Results give_sparse(const CsrArray& a) { return {std::make_shared<Snapshot>(a)}; }

Results product(const Call& call) {
  if (is_sparse(call, 0) && is_sparse(call, 1))
    return give_sparse(matmul(compressed(call, 1), compressed(call, 0)));
  if (is_sparse(call, 0)) return {sparse::matmul(call.array(1), compressed(call, 0))};
  if (is_sparse(call, 1)) return {sparse::matmul(compressed(call, 1), call.array(0))};
  return {matmul(call.array(1), call.array(0))};
}

Results solve(const Call& call) {
  const linalg::Outcome outcome = call.holds<Stored>(1) ? linalg::try_solve(matrix(call, 0), matrix(call, 1))
                                                        : linalg::try_inv(matrix(call, 0));
  return {transpose(outcome.value), outcome.rcond,
          outcome.status == static_cast<int>(linalg::Status::unstable)};
}

/// Arguments: the matrix, whether it is Hermitian, and whether the eigenvectors are wanted.
Results eigen(const Call& call) {
  const Array a = matrix(call, 0);
  if (!call.flag(2)) return {call.flag(1) ? linalg::eigvalsh(a) : linalg::eigvals(a), Array()};
  if (call.flag(1)) {
    const linalg::Eigh parts = linalg::eigh(a);
    return {parts.eigenvalues, transpose(parts.eigenvectors)};
  }
  const linalg::Eig parts = linalg::eig(a);
  return {parts.eigenvalues, transpose(parts.eigenvectors)};
}

Results combine_sparse(const Call& call) {
  const std::string& name = call.text(0);
  const CsrArray& a = compressed(call, 1);
  if (call.holds<Numbers>(2)) return give_sparse(name == "*" ? a * call.number(2) : a / call.number(2));
  const CsrArray& b = compressed(call, 2);
  return give_sparse(name == "+" ? a + b : a - b);
}

}  // namespace

void add_algebra(Operations& table) {
  table["product"] = product;
  table["solve"] = solve;
  table["eigen"] = eigen;
  table["solve_upper"] = [](const Call& call) {
    return Results{
        transpose(linalg::solve_triangular(matrix(call, 0), matrix(call, 1), linalg::Triangle::upper))};
  };
  table["chol"] = [](const Call& call) { return Results{linalg::cholesky(call.array(0))}; };
  table["determinant"] = [](const Call& call) {
    const linalg::Slogdet parts = linalg::slogdet(call.array(0));
    return Results{parts.logabsdet, parts.sign};
  };
  table["qr"] = [](const Call& call) {
    const linalg::Qr parts = linalg::qr(matrix(call, 0), call.flag(1));
    return Results{transpose(parts.q), transpose(parts.r)};
  };
  table["singular_values"] = [](const Call& call) { return Results{linalg::svdvals(call.array(0))}; };
  table["svd"] = [](const Call& call) {
    const linalg::Svd parts = linalg::svd(matrix(call, 0), call.flag(1));
    return Results{parts.s, transpose(parts.u), conj(parts.vh)};
  };
  table["column_norms"] = [](const Call& call) { return Results{linalg::vector_norm(call.array(0), 1)}; };
  table["diagonal"] = [](const Call& call) { return Results{linalg::diagonal(call.array(0))}; };
  table["identity"] = [](const Call& call) {
    const Shape shape = shape_of(call.numbers(0));
    return Results{eye(shape[0], shape.back())};
  };
  // R divides neither direction by the length. The last argument asks for each column on its own.
  table["fft"] = [](const Call& call) {
    const Axes axes = call.flag(2) ? Axes(-1) : Axes();
    return Results{call.flag(1) ? fft::ifftn(call.array(0), std::nullopt, axes, fft::Norm::forward)
                                : fft::fftn(call.array(0), std::nullopt, axes)};
  };

  table["combine_sparse"] = combine_sparse;
  table["transpose_sparse"] = [](const Call& call) { return give_sparse(transpose(compressed(call, 0))); };
  table["densify"] = [](const Call& call) { return Results{to_dense(compressed(call, 0))}; };
  table["solve_sparse"] = [](const Call& call) {
    return Results{transpose(sparse::solve(transpose(compressed(call, 0)), matrix(call, 1)).x)};
  };
}

}  // namespace ambidex::r
