#include "backend/blas_layout.hpp"

#include <algorithm>
#include <limits>
#include <optional>

namespace ambidex::backend {
namespace {

/// The distance between lines, if the matrix is made of unbroken, separate lines along axis `along`.
std::optional<std::int64_t> line_distance(const Shape& shape, const Strides& strides, std::size_t along,
                                          std::size_t across) {
  if (shape[along] != 1 && strides[along] != 1) return std::nullopt;
  if (shape[across] == 1) return shape[along];
  const std::int64_t distance = strides[across];
  const std::int64_t longest = std::max<std::int64_t>(shape[along], std::numeric_limits<std::int32_t>::max());
  return distance >= shape[along] && distance <= longest ? std::optional(distance) : std::nullopt;
}

BlasOperand transposed_operand(const View& view) {
  const std::size_t last = view.shape.size() - 1;
  const auto row_distance = line_distance(view.shape, view.strides, last, last - 1);
  const auto column_distance = line_distance(view.shape, view.strides, last - 1, last);
  return {static_cast<char*>(view.data), !row_distance, row_distance.value_or(column_distance.value_or(1)),
          drop_last(view.strides, 2)};
}

}  // namespace

bool suits_blas(const Shape& shape, const Strides& strides) {
  const std::size_t last = shape.size() - 1;
  return line_distance(shape, strides, last, last - 1) || line_distance(shape, strides, last - 1, last);
}

BlasProduct::BlasProduct(const Product& product)
    : dtype(product.c.dtype),
      m(product.c.shape.back()),
      n(product.c.shape[product.c.shape.size() - 2]),
      k(product.a.shape.back()),
      left(transposed_operand(product.b)),
      right(transposed_operand(product.a)),
      result(transposed_operand(product.c)),
      batch(drop_last(product.c.shape, 2)) {
  const auto erase_axis = [&](std::size_t axis) {
    batch.erase(axis);
    for (BlasOperand* operand : {&left, &right, &result}) operand->batch_strides.erase(axis);
  };
  for (std::size_t axis = batch.size(); axis-- > 0;) {
    const auto continues = [&](const BlasOperand& operand) {
      return operand.batch_strides[axis] == operand.batch_strides[axis + 1] * batch[axis + 1];
    };
    if (batch[axis] == 1) {
      erase_axis(axis);
    } else if (axis + 1 < batch.size() && continues(left) && continues(right)) {
      batch[axis + 1] *= batch[axis];
      erase_axis(axis);
    }
  }
  // A stack of matrices times one shared matrix is a single tall product.
  if (!batch.empty() && left.batch_strides.back() == 0 && !right.transposed &&
      right.batch_strides.back() == n * right.leading) {
    n *= batch.back();
    erase_axis(batch.size() - 1);
  }
}

char* BlasProduct::matrix(const BlasOperand& operand, std::int64_t index) const {
  std::int64_t offset = 0;
  for (std::size_t axis = batch.size(); axis-- > 0; index /= batch[axis]) {
    offset += index % batch[axis] * operand.batch_strides[axis];
  }
  return operand.data + offset * static_cast<std::int64_t>(itemsize(dtype));
}

}  // namespace ambidex::backend
