// Strided matrices in the terms of column-major BLAS.
#pragma once

#include <cstdint>

#include "backend/calls.hpp"

namespace ambidex::backend {

/// Whether BLAS can read the matrices in the last two axes where they lie.
bool suits_blas(const Shape& shape, const Strides& strides);

struct BlasOperand {
  char* data;
  bool transposed;
  std::int64_t leading;
  Strides batch_strides;

  /// The steps down a column and along a row of the operand, as the product sees it.
  std::int64_t row_step() const { return transposed ? leading : 1; }
  std::int64_t column_step() const { return transposed ? 1 : leading; }
};

/// A row-major c = a b as the column-major cᵀ = bᵀ aᵀ: `left` is m × k, `right` k × n and `result` m × n.
/// Batch axes are merged, or folded into n, wherever the strides allow.
struct BlasProduct {
  DType dtype;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  BlasOperand left;
  BlasOperand right;
  BlasOperand result;
  Shape batch;

  explicit BlasProduct(const Product& product);

  /// Where `operand` has its matrix for the row-major position `index` within `batch`.
  char* matrix(const BlasOperand& operand, std::int64_t index) const;
};

}  // namespace ambidex::backend
