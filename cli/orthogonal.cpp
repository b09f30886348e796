#include "orthogonal.hpp"

#include "digits.hpp"

namespace ambidex::cli {
namespace {

bool is_exactly_hermitian(const Array& a) {
  return a.ndim() >= 2 && a.shape().back() == a.shape()[a.ndim() - 2] &&
         all(a == conj(matrix_transpose(a))).item<bool>();
}

/// By real part and then by imaginary part, so that the devices agree. Real if A and all its values are.
linalg::Eig in_order(linalg::Eig eig, bool is_real_matrix) {
  if (eig.eigenvalues.size() == 0) return eig;
  Array order = argsort(imag(eig.eigenvalues));
  order = take_along_axis(order, argsort(take_along_axis(real(eig.eigenvalues), order)));
  eig = {take_along_axis(eig.eigenvalues, order), take_along_axis(eig.eigenvectors, expand_dims(order, -2))};
  if (is_real_matrix && !any(imag(eig.eigenvalues)).item<bool>())
    return {real(eig.eigenvalues), real(eig.eigenvectors)};
  return eig;
}

Result compute_hermitian_eig(const Request& request, const Array& a) {
  const auto start = std::chrono::steady_clock::now();
  const linalg::Eigh eigh =
      request.factor || request.check ? linalg::eigh(a) : linalg::Eigh{linalg::eigvalsh(a), {}};
  Result result = finish(request.factor ? eigh.eigenvectors : eigh.eigenvalues, start);
  result.check = [=] {
    return worst_of(check_eigenpairs(a, eigh.eigenvalues, eigh.eigenvectors),
                    check_orthonormal(eigh.eigenvectors, "V"));
  };
  result.digits = [=] { return digits_of_values(eigh.eigenvalues, max(abs(eigh.eigenvalues), -1, true)); };
  return result;
}

}  // namespace

Result compute_eig(const Request& request, const Array& a) {
  if (is_exactly_hermitian(a)) return compute_hermitian_eig(request, a);
  const auto start = std::chrono::steady_clock::now();
  // Only the vectors show how far the values can be trusted.
  const linalg::Eig eig = in_order(linalg::eig(a), !is_complex(a.dtype()));
  Result result = finish(request.factor ? eig.eigenvectors : eig.eigenvalues, start);
  result.check = [=] { return check_eigenpairs(a, eig.eigenvalues, eig.eigenvectors); };
  result.digits = [=] {
    // A value's condition number is the length of its row of the vectors' inverse.
    const Array conditions = linalg::vector_norm(linalg::try_inv(eig.eigenvectors).value, -1);
    return digits_of_values(eig.eigenvalues,
                            conditions * expand_dims(linalg::matrix_norm(a, linalg::Norm::one), -1));
  };
  return result;
}

Result compute_svd(const Request& request, const Array& a) {
  const auto start = std::chrono::steady_clock::now();
  const char factor = request.factor.value_or('S');
  const linalg::Svd svd =
      factor != 'S' || request.check ? linalg::svd(a, false) : linalg::Svd{{}, linalg::svdvals(a), {}};
  Result result = finish(factor == 'U'   ? svd.u
                         : factor == 'V' ? conj(matrix_transpose(svd.vh))
                                         : svd.s,
                         start);
  result.check = [=] { return check_svd(a, svd); };
  result.digits = [=] { return digits_of_values(svd.s, max(svd.s, -1, true)); };
  return result;
}

Result compute_qr(const Request& request, const Array& a) {
  const auto start = std::chrono::steady_clock::now();
  const linalg::Qr qr = linalg::qr(a);
  Array written = request.factor == 'Q' ? qr.q : qr.r;
  if (!request.factor) {
    // Beside the Q of a tall matrix, R needs rows of zeros below it.
    Shape below = a.shape();
    below[a.ndim() - 2] -= qr.q.shape().back();
    written = concat({qr.q, concat({qr.r, zeros(below, qr.r.dtype())}, -2)}, -1);
  }
  Result result = finish(written, start);
  result.check = [=] { return check_qr(a, qr); };
  return result;
}

}  // namespace ambidex::cli
