// The functions of linear algebra that only compose views, element-wise work and products.
#include <algorithm>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/linalg/problem.hpp"
#include "ops/manipulation/views.hpp"
#include "ops/operands.hpp"

namespace ambidex::linalg {

Array diagonal(const Array& a, std::int64_t offset) {
  ops::require_matrix("diagonal", a);
  const std::size_t last = a.shape().size() - 1;
  const std::int64_t rows = a.shape()[last - 1];
  const std::int64_t columns = a.shape()[last];
  const std::int64_t shift = std::clamp(offset, -rows, columns);
  const std::int64_t length = shift >= 0 ? std::min(rows, columns - shift) : std::min(rows + shift, columns);
  return ops::strided_view(a, [&](const engine::Layout& old) {
    const std::int64_t down = old.strides[last - 1];
    const std::int64_t across = old.strides[last];
    return engine::Layout{joined(drop_last(old.shape, 2), {length}),
                          joined(drop_last(old.strides, 2), {down + across}),
                          old.offset + (shift >= 0 ? shift * across : -shift * down)};
  });
}

Array trace(const Array& a, std::int64_t offset, std::optional<DType> dtype) {
  ops::require_matrix("trace", a);
  return sum(diagonal(a, offset), -1, false, dtype);
}

Array cross(const Array& a, const Array& b, int axis) {
  for (const Array& x : {a, b}) {
    if (x.shape()[normalize_axis("cross", axis, x.shape().size())] != 3) {
      throw ShapeError(text("cross: shapes {} and {} must both have 3 elements along axis {}",
                            to_string(a.shape()), to_string(b.shape()), axis));
    }
  }
  // One kernel suits the GPU. The CPU wants long runs, which only the components have.
  if (a.shape() == b.shape() && engine::is_bound_for_gpu(a))
    return roll(a, {-1}, axis) * roll(b, {1}, axis) - roll(a, {1}, axis) * roll(b, {-1}, axis);
  const std::vector<Array> p = unstack(a, axis);
  const std::vector<Array> q = unstack(b, axis);
  broadcast("cross", p[0].shape(), q[0].shape());
  return stack({p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]}, axis);
}

Array outer(const Array& a, const Array& b) {
  ops::require_vector("outer", "the first operand", a);
  ops::require_vector("outer", "the second operand", b);
  return expand_dims(a, 1) * b;
}

Array matrix_power(const Array& a, std::int64_t power) {
  ops::require_square("matrix_power", a);
  if (power == 0) return broadcast_to(eye(a.shape().back(), a.dtype()), a.shape());
  Array factor = power < 0 ? inv(a) : a;
  std::optional<Array> result;
  const auto bits = static_cast<std::uint64_t>(power);
  for (std::uint64_t left = power < 0 ? 0 - bits : bits;; factor = matmul(factor, factor)) {
    if (left % 2 == 1) result = result ? matmul(*result, factor) : factor;
    left /= 2;
    if (left == 0) return std::move(result).value();
  }
}

}  // namespace ambidex::linalg
