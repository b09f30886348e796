#include "sparse_check.hpp"

#include <cmath>
#include <complex>
#include <random>
#include <vector>

namespace ambidex::cli {
namespace {

using Extended = long double;
using Column = std::vector<std::complex<Extended>>;

/// A list of entries. A dense vector is one column, or one row if it stands on the left.
class EntryList {
 public:
  EntryList(const DenseOrSparse& given, bool is_row) : matrix_(as_matrix(given, is_row)) {}

  std::size_t width() const { return matrix_.shape()[1]; }

  /// With `magnitudes`, the product of the magnitudes of both.
  Column times(const Column& v, bool magnitudes = false) const {
    Column result(matrix_.shape()[0]);
    for (std::size_t k = 0; k < values_.size(); ++k) {
      const std::complex<Extended> term = std::complex<Extended>(values_[k]) * v[columns_[k]];
      result[rows_[k]] += magnitudes ? std::abs(term) : term;
    }
    return result;
  }

 private:
  static sparse::CsrArray as_matrix(const DenseOrSparse& given, bool is_row) {
    const auto* dense = std::get_if<Array>(&given);
    if (dense == nullptr) return std::get<sparse::CsrArray>(given);
    return sparse::from_dense(dense->ndim() == 2 ? *dense : expand_dims(*dense, is_row ? 0 : 1));
  }

  sparse::CsrArray matrix_;
  std::vector<std::int64_t> rows_ = matrix_.row_indices().to_vector<std::int64_t>();
  std::vector<std::int64_t> columns_ = matrix_.indices().to_vector<std::int64_t>();
  std::vector<std::complex<double>> values_ = matrix_.data().to_vector<std::complex<double>>();
};

/// ‖a − b‖₂, where an empty `b` stands for zeros.
Extended distance(const Column& a, const Column& b = {}) {
  Extended squares = 0;
  for (std::size_t i = 0; i < a.size(); ++i) squares += std::norm(b.empty() ? a[i] : a[i] - b[i]);
  return std::sqrt(squares);
}

Extended roundoff_of(DType dtype) {
  return itemsize(dtype) == (is_complex(dtype) ? 8 : 4) ? 0x1p-24 : 0x1p-53;
}

double share_of(Extended part, Extended total) { return part == 0 ? 0 : static_cast<double>(part / total); }

Column column_of(const Array& x, std::int64_t j) {
  const std::vector<std::complex<double>> values =
      (x.ndim() == 2 ? x(whole, j) : x).to_vector<std::complex<double>>();
  return {values.begin(), values.end()};
}

}  // namespace

Verdict check_sparse_product(const DenseOrSparse& a, const DenseOrSparse& b, const DenseOrSparse& product) {
  const EntryList left(a, true);
  const EntryList right(b, false);
  const bool is_row = std::visit([](const auto& x) { return x.shape().size() == 1; }, a);
  std::mt19937 random;
  Column v(right.width());
  for (auto& element : v)
    element = std::uniform_real_distribution<double>(1, 2)(random) * (random() % 2 == 0 ? 1 : -1);
  const double residual = share_of(distance(EntryList(product, is_row).times(v), left.times(right.times(v))),
                                   distance(left.times(right.times(v, true), true)));
  const DType dtype = std::visit([](const auto& x) { return x.dtype(); }, product);
  return {"|C v - A B v| / ||A| |B| |v||", residual, share_of(residual, roundoff_of(dtype))};
}

Verdict check_sparse_solution(const sparse::CsrArray& a, const Array& b, const Array& x, double tol) {
  const EntryList matrix(a, false);
  Verdict worst = {"|B - A X| / |B|"};
  for (std::int64_t j = 0; j < (x.ndim() == 2 ? x.shape()[1] : 1); ++j) {
    const Column solution = column_of(x, j);
    const Column rhs = column_of(b, j);
    const Extended left = distance(matrix.times(solution), rhs);
    // Just twice the tolerance reaches the limit.
    const double ratio = share_of(left, roundoff_of(x.dtype()) * distance(matrix.times(solution, true)) +
                                            2 * tol * distance(rhs) / Verdict::limit);
    if (!(ratio <= worst.ratio)) worst = {worst.formula, share_of(left, distance(rhs)), ratio};
    if (std::isnan(ratio)) break;
  }
  return worst;
}

}  // namespace ambidex::cli
