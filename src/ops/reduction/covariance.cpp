// Covariance and correlation, as one product of the centred data with itself.
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/statistics.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

/// The rows less their means. The second pass removes the first mean's rounding error.
Array centred_rows(std::string_view operation, const Array& x, const std::optional<Array>& shares) {
  if (x.ndim() != 2) {
    throw ShapeError(text("{}: expected a matrix with a row for each variable, but the shape is {}",
                          operation, to_string(x.shape())));
  }
  Array rows = ops::cast(x, ops::mean_type(x.dtype()));
  for (int pass = 0; pass < 2; ++pass)
    rows = rows - (shares ? sum(rows * *shares, 1, true) : mean(rows, 1, true));
  return engine::stored(rows);
}

/// a bᴴ, which is Hermitian but for rounding, made exactly so.
Array hermitian_product(const Array& a, const Array& b) {
  const Array half = engine::stored(matmul(a, conj(transpose(b)))) / 2;
  return half + conj(transpose(half));
}

/// Centred rows of unit length keep their products within range, whatever their scale.
Array unit_rows(std::string_view operation, const Array& x) {
  const Array rows = centred_rows(operation, x, std::nullopt);
  return engine::stored(rows / linalg::vector_norm(rows, 1, true));
}

Array clip_cosines(const Array& cosines) {
  if (!is_complex(cosines.dtype())) return clip(cosines, -1, 1);
  return make_complex(clip(real(cosines), -1, 1), clip(imag(cosines), -1, 1));
}

/// a bᴴ.
Array row_products(std::string_view operation, const Array& a, const Array& b) {
  if (a.shape()[1] != b.shape()[1]) {
    throw ShapeError(text("{}: shapes {} and {} need the same number of columns, one for each observation",
                          operation, to_string(a.shape()), to_string(b.shape())));
  }
  return matmul(a, conj(transpose(b)));
}

}  // namespace

Array cov(const Array& x, double correction, const std::optional<Array>& weights) {
  if (!weights) {
    const Array rows = centred_rows("cov", x, std::nullopt);
    return hermitian_product(rows, rows) / std::max(static_cast<double>(x.shape()[1]) - correction, 0.0);
  }
  ops::require_order("cov", weights->dtype());
  if (x.ndim() == 2 && weights->shape() != Shape{x.shape()[1]}) {
    throw ShapeError(text("cov: weights of shape {} do not match the columns of shape {}",
                          to_string(weights->shape()), to_string(x.shape())));
  }
  if (any(*weights < 0).item<bool>()) throw ValueError("cov: a weight is negative");
  const Array each = ops::cast(*weights, real_type(ops::mean_type(x.dtype())));
  const Array total = sum(each);
  const Array rows = centred_rows("cov", x, each / total);
  return hermitian_product(rows * each, rows) / maximum(total - correction, 0);
}

Array corrcoef(const Array& x) {
  const Array unit = unit_rows("corrcoef", x);
  return clip_cosines(hermitian_product(unit, unit));
}

Array cross_cov(const Array& x, const Array& y, double correction) {
  const Array products = row_products("cross_cov", centred_rows("cross_cov", x, std::nullopt),
                                      centred_rows("cross_cov", y, std::nullopt));
  return products / std::max(static_cast<double>(x.shape()[1]) - correction, 0.0);
}

Array cross_corrcoef(const Array& x, const Array& y) {
  return clip_cosines(
      row_products("cross_corrcoef", unit_rows("cross_corrcoef", x), unit_rows("cross_corrcoef", y)));
}

}  // namespace ambidex
