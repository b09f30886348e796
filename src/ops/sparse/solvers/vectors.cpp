#include "ops/sparse/solvers/vectors.hpp"

#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/operands.hpp"

namespace ambidex::ops {

Coefficient inner_product(const Array& a, const Array& b) {
  if (is_complex(a.dtype())) return sum(conj(a) * b).item<Coefficient>();
  return sum(a * b).item<double>();
}

double length_of(const Array& x) {
  engine::stored(x);
  const auto squares =
      sum(is_complex(x.dtype()) ? square(real(x)) + square(imag(x)) : square(x)).item<double>();
  // Above this, the squares that underflow do not matter.
  const double least_safe = real_type(x.dtype()) == DType::float32 ? 1e-25 : 1e-280;
  if (squares >= least_safe && std::isfinite(squares)) return std::sqrt(squares);
  return linalg::vector_norm(cast(x, result_type(x.dtype(), DType::float64))).item<double>();
}

Array times(Coefficient factor, const Array& x) {
  return factor.imag() == 0 ? factor.real() * x : factor * x;
}

Array divided(const Array& x, double divisor) {
  if (divisor > 1e-30 && divisor < 1e30) return x * (1 / divisor);
  int exponent = 0;
  const double fraction = std::frexp(divisor, &exponent);
  return shifted(x, -exponent) * (1 / fraction);
}

Array shifted(const Array& x, int exponent) {
  return x * std::ldexp(1.0, exponent / 2) * std::ldexp(1.0, exponent - exponent / 2);
}

Array as_working(std::string_view operation, const Array& y, DType dtype) {
  if (is_complex(y.dtype()) && !is_complex(dtype)) {
    throw DTypeError(text("{}: an operator of a real type gave {}. Make it with a complex dtype", operation,
                          to_string(y.dtype())));
  }
  return cast(y, dtype);
}

Array checked_vector(std::string_view operation, std::string_view role, const Array& given,
                     std::int64_t length, DType dtype) {
  if (given.shape() != Shape{length} && given.shape() != Shape{length, 1}) {
    throw ShapeError(text("{0}: {1} has shape {2}, but the matrix calls for ({3},) or ({3}, 1)", operation,
                          role, to_string(given.shape()), length));
  }
  Operand operand(reshape(given, {length}));
  const Array vector = take_as(operation, operand, dtype);
  // A callback could change memory that is shared with other code.
  const Array own = engine::is_exposed(vector) ? engine::packed_copy(vector) : engine::stored(vector);
  require_finite_values(operation, role, own);
  return own;
}

void require_finite_values(std::string_view operation, std::string_view role, const Array& x) {
  if (all(isfinite(x)).item<bool>()) return;
  const auto position = argmin(isfinite(x)).item<std::int64_t>();
  const std::int64_t width = x.shape().back();
  throw NotFinite(
      text("{}: {} holds NaN or Inf at {}", operation, role,
           to_string(x.ndim() == 2 ? Shape{position / width, position % width} : Shape{position})));
}

void require_finite_entries(std::string_view operation, const sparse::CsrArray& a) {
  if (all(isfinite(a.data())).item<bool>()) return;
  const auto entry = argmin(isfinite(a.data())).item<std::int64_t>();
  throw NotFinite(text("{}: the matrix holds NaN or Inf at ({}, {})", operation,
                       a.row_indices()[entry].item<std::int64_t>(), a.indices()[entry].item<std::int64_t>()));
}

void require_square_shape(std::string_view operation, const Shape& shape) {
  if (shape[0] != shape[1])
    throw ShapeError(text("{}: the matrix has shape {}, which is not square. lsqr takes any shape", operation,
                          to_string(shape)));
}

void require_system(std::string_view operation, const Shape& shape, const Array& b) {
  require_square_shape(operation, shape);
  if (b.ndim() < 1 || b.ndim() > 2 || b.shape()[0] != shape[0]) {
    throw ShapeError(
        text("{}: the matrix has shape {}, so b must be a vector or a matrix of {} rows, but it has shape {}",
             operation, to_string(shape), shape[0], to_string(b.shape())));
  }
  require_finite_values(operation, "b", b);
}

void require_not_negative(std::string_view operation, std::string_view name, double value) {
  if (!(value >= 0)) throw ValueError(text("{}: {} is {}, but must be 0 or more", operation, name, value));
}

KrylovBasis::KrylovBasis(std::int64_t capacity, std::int64_t length, DType dtype)
    : rows_(engine::packed(zeros({capacity, length}, dtype))) {}

void KrylovBasis::set(std::int64_t row, const Array& vectors) {
  rows_.set({Slice{row, row + (vectors.ndim() == 2 ? vectors.shape()[0] : 1)}}, vectors);
  engine::stored(rows_);
}

Array KrylovBasis::components(std::int64_t count, const Array& w) const {
  return engine::stored(conj(matmul(rows(0, count), conj(w))));
}

Array KrylovBasis::combination(const Array& weights) const {
  const Array own = cast(is_complex(rows_.dtype()) ? weights : real(weights), rows_.dtype());
  return engine::stored(matmul(own, rows(0, weights.size())));
}

}  // namespace ambidex::ops
