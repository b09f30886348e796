#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/interop.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/record/build.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

// In a batch of at least so many products, with at most so many multiplications each, calls of the BLAS would
// cost more than their arithmetic.
constexpr std::int64_t fewest_tiny_products = 256;
constexpr std::int64_t largest_tiny_product = 27;

/// The product as a fused sum, for those and for integers, which the BLAS lacks. A borrowed operand is copied
/// first, because element-wise work on borrowed memory is not fused.
Array summed_product(const Array& a, const Array& b) {
  const auto fusable = [](const Array& x) { return engine::is_exposed(x) ? copy(x) : x; };
  return sum(expand_dims(fusable(a), -1) * expand_dims(fusable(b), -3), -2, false, a.dtype());
}

}  // namespace

Array matmul(const Array& a, const Array& b) {
  if (a.ndim() == 0 || b.ndim() == 0) {
    throw ShapeError(text("matmul: shapes {} and {} must each have an axis. Use * to scale",
                          to_string(a.shape()), to_string(b.shape())));
  }
  const DType dtype = result_type(a.dtype(), b.dtype());
  Array left = a.ndim() == 1 ? expand_dims(a, 0) : a;
  Array right = b.ndim() == 1 ? expand_dims(b, 1) : b;
  const std::int64_t rows = *(left.shape().end() - 2);
  const std::int64_t inner = left.shape().back();
  const std::int64_t columns = right.shape().back();
  if (*(right.shape().end() - 2) != inner) {
    throw ShapeError(text("matmul: inner dimensions differ: {} and {}. Transpose one operand?",
                          to_string(a.shape()), to_string(b.shape())));
  }
  const Shape batch = broadcast("matmul", drop_last(left.shape(), 2), drop_last(right.shape(), 2));
  const Shape full = joined(batch, {rows, columns});
  Shape shape = batch;
  if (a.ndim() > 1) shape.push_back(rows);
  if (b.ndim() > 1) shape.push_back(columns);
  if (checked_count("matmul", full) == 0 || inner == 0) return zeros(shape, dtype);
  left = ops::cast(std::move(left), dtype);
  right = ops::cast(std::move(right), dtype);
  const bool are_tiny =
      element_count(batch) >= fewest_tiny_products && inner <= largest_tiny_product / rows / columns;
  if (!is_floating(dtype) || are_tiny) return reshape(summed_product(left, right), shape);
  return reshape(engine::product(std::move(left), std::move(right), full), shape);
}

}  // namespace ambidex
