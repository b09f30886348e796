#include "ops/linalg/probes.hpp"

#include "ambidex/elementwise.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "engine/record/build.hpp"
#include "ops/operands.hpp"

namespace ambidex::ops {

Array probe_vector(std::int64_t n, int which, DType dtype) {
  // The high bits of a quadratic in the index, in wrapping arithmetic. Magnitudes lie between 1/2 and 1.
  constexpr std::int64_t golden = 0x1e3779b97f4a7c15;
  const Array index = engine::positions({{1, 1, n}, {0, 0, 1}, 1 + which * n});
  const Array fraction =
      cast(bitwise_right_shift(index * (index + 12345) * golden, 44), real_type(dtype)) * 0x1p-20;
  return cast(fraction + copysign(0.5, fraction), dtype);
}

Array times_vector(Array stack, Array vectors) {
  const Shape shape = broadcast("probe", drop_last(stack.shape(), 2), drop_last(vectors.shape(), 2));
  const std::int64_t rows = stack.shape()[1];
  return engine::reduce(Op::add, std::move(stack) * std::move(vectors), axis_bit(2),
                        joined(shape, {1, rows}));
}

Array exceeds(const Array& residuals, const Array& scale, double allowance) {
  return !(sum(abs(residuals), 2, true) <= scale * (allowance * epsilon(residuals.dtype()) / 2));
}

}  // namespace ambidex::ops
