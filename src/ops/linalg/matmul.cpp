#include <bit>
#include <vector>

#include "ambidex/compile.hpp"
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/interop.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/indexing/selection.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

// In a batch of at least so many products, with at most so many multiplications each, calls of the BLAS would
// cost more than their arithmetic.
constexpr std::int64_t fewest_tiny_products = 256;
constexpr std::int64_t largest_tiny_product = 27;
// With shorter sides, converting integers for the BLAS takes longer than their product.
constexpr std::int64_t shortest_limb_side = 128;

/// The product as a fused sum, for those and for integers, which the BLAS lacks. A borrowed operand is copied
/// first, because element-wise work on borrowed memory is not fused.
Array summed_product(const Array& a, const Array& b) {
  const auto fusable = [](const Array& x) { return engine::is_exposed(x) ? copy(x) : x; };
  return sum(expand_dims(fusable(a), -1) * expand_dims(fusable(b), -3), -2, false, a.dtype());
}

/// The digits of `x` in base 2^`bits`, the lowest first, as float64. Only the last has a sign.
std::vector<Array> limbs_of(const Array& x, int bits) {
  const Array wide = ops::cast(x, DType::int64);
  const auto [least, greatest] = ops::integer_range(wide);
  const int width = std::bit_width(static_cast<std::uint64_t>(std::max(greatest, ~least)));
  std::vector<Array> limbs;
  for (int shift = 0; shift == 0 || shift < width; shift += bits) {
    const Array rest = bitwise_right_shift(wide, shift);
    limbs.push_back(engine::stored(
        ops::cast(shift + bits < width ? rest & ((std::int64_t{1} << bits) - 1) : rest, DType::float64)));
  }
  return limbs;
}

/// The wrapping product of large integer matrices, from float64 products of limbs that are too short to
/// round. Most integers need only one limb.
Array product_of_limbs(const Array& a, const Array& b, const Shape& shape) {
  const int bits = (53 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(a.shape().back())))) / 2;
  const std::vector<Array> left = limbs_of(a, bits);
  const std::vector<Array> right = limbs_of(b, bits);
  Array total = zeros(shape, DType::int64);
  for (std::size_t i = 0; i < left.size(); ++i) {
    for (std::size_t j = 0; j < right.size() && (i + j) * bits < 64; ++j) {
      const Array term = ops::cast(engine::product(left[i], right[j], shape), DType::int64);
      total = engine::stored(std::move(total) + bitwise_left_shift(term, (i + j) * bits));
    }
  }
  return ops::cast(std::move(total), a.dtype());
}

}  // namespace

Array matmul(const Array& a, const Array& b) {
  if (a.ndim() == 0 || b.ndim() == 0) {
    throw ShapeError(text("matmul: shapes {} and {} must each have an axis. Use * to scale",
                          to_string(a.shape()), to_string(b.shape())));
  }
  if (std::optional<Array> result = engine::multiply_plain_operands(a, b)) return std::move(*result);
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
  // A recording could not repeat the choice of limbs.
  if (!is_floating(dtype) && std::min({rows, inner, columns}) >= shortest_limb_side && !is_recording())
    return reshape(product_of_limbs(left, right, full), shape);
  if (!is_floating(dtype) || are_tiny) return reshape(summed_product(left, right), shape);
  return reshape(engine::product(std::move(left), std::move(right), full), shape);
}

}  // namespace ambidex
