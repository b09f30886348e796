#include "engine/graph/product.hpp"

#include "backend/blas_layout.hpp"

namespace ambidex::engine {
namespace {

/// The operand's view, with its matrices repeated along the batch axes of `shape`.
backend::View batched(backend::View view, const Shape& shape) {
  const std::size_t rank = shape.size();
  const std::size_t own = view.shape.size();
  const Strides batch_strides = broadcast_strides(drop_last(view.shape, 2), view.strides, rank - 2);
  view.strides = joined(batch_strides, {view.strides[own - 2], view.strides[own - 1]});
  view.shape = joined(drop_last(shape, 2), {view.shape[own - 2], view.shape[own - 1]});
  return view;
}

}  // namespace

backend::Product MatrixProduct::describe(std::span<const backend::View> inputs,
                                         const backend::View& result) const {
  if (result.shape.size() == 2) return {inputs[0], inputs[1], result, alpha_, beta_};
  return {batched(inputs[0], result.shape), batched(inputs[1], result.shape), result, alpha_, beta_};
}

bool MatrixProduct::accepts(std::size_t input, const Shape& shape, const Strides& strides) const {
  return input < 2 ? backend::suits_blas(shape, strides) : is_row_major(shape, strides);
}

}  // namespace ambidex::engine
