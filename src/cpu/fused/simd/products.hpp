// Real products with the exponent kept apart, so that no number of factors can leave the range. They round as
// plain products of the elements' type do.
#pragma once

#include "base/scalar/wide.hpp"
#include "cpu/fused/simd/kernels.hpp"

namespace ambidex::cpu {

/// Products side by side, each a fraction times 2 to the power of an exponent. Fractions have the elements'
/// type, and exponents are integers of the same size. Both arrays are padded to a multiple of `padding`.
struct ProductLanes {
  static constexpr std::int64_t padding = 64;
  /// The most factors that one product may have, lest its exponent overflow.
  static constexpr std::int64_t most_factors = 1 << 23;

  void* fractions;
  void* exponents;
};

struct ScaledProducts {
  /// Multiplies each row into a scalar::Wide.
  FoldKernel fold;
  /// Makes `count` products 1.
  void (*start)(ProductLanes lanes, std::size_t count);
  /// Multiplies each of `count` products by its factor.
  void (*absorb)(ProductLanes lanes, const void* factors, std::size_t count);
  /// Sees the products as rows of `width`, and multiplies each column into one total. This spoils them.
  void (*finish)(scalar::Wide* totals, ProductLanes lanes, std::size_t rows, std::size_t width);
  /// Takes in rows of `width` factors that lie `pitch` elements apart, and writes the products after each.
  void (*scan)(void* out, ProductLanes lanes, const void* factors, std::size_t rows, std::size_t width,
               std::size_t pitch);
};

/// The kernels of `active_simd()`, or null unless `dtype` is real and floating.
const ScaledProducts* scaled_products(DType dtype);

}  // namespace ambidex::cpu
