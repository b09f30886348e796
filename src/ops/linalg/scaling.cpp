#include "ops/linalg/scaling.hpp"

#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/operands.hpp"

namespace ambidex::ops {

Array magnitude(const Array& x) {
  return is_complex(x.dtype()) ? maximum(abs(real(x)), abs(imag(x))) : abs(x);
}

Array scale_by_power_of_two(Array x, Array exponents) {
  const DType dtype = x.dtype();
  return apply(Op::scalb, std::move(x), cast(std::move(exponents), dtype));
}

Array normalising_exponents(const Array& x, const Array& shift, const Axes& axes) {
  // Exponents are added rather than values multiplied, so that nothing underflows on the way.
  return -max(apply(Op::logb, magnitude(x)) + shift, axes, true);
}

Array usable(const Array& exponents) { return where(isfinite(exponents), exponents, 0); }

Array normalising_factors(const Array& sizes) {
  const int reach = sizes.dtype() == DType::float32 ? 126 : 1022;
  return scale_by_power_of_two(ones({}, sizes.dtype()), clip(usable(-apply(Op::logb, sizes)), -reach, reach));
}

ScaledMatrices::ScaledMatrices(Array stack) : original(std::move(stack)) {
  const Array largest = max(magnitude(engine::stored(original)), 2, true);
  finite = all(isfinite(largest), 1, true);
  rows = usable(-apply(Op::logb, largest));
  engine::evaluate(std::array{finite, rows});
  if (!find_factors()) columns = engine::stored(usable(normalising_exponents(original, rows, 1)));
}

bool ScaledMatrices::find_factors() {
  // Finding out would make the GPU wait, and a small matrix would not repay it.
  constexpr std::int64_t fewest_elements = 1 << 16;
  if (current_device() != Device::cpu || is_complex(original.dtype()) || original.size() < fewest_elements)
    return false;
  const int reach = rows.dtype() == DType::float32 ? 60 : 500;  // Two factors then have a normal product.
  if (!all(finite & (abs(rows) <= reach)).item<bool>()) return false;

  const Array one = ones({}, rows.dtype());
  const Array row_factors = engine::stored(scale_by_power_of_two(one, rows));
  // A product that underflows is either not its column's largest, or puts that column out of reach.
  columns = engine::stored(-apply(Op::logb, max(abs(original) * row_factors, 1, true)));
  if (!all(columns <= reach).item<bool>()) return false;
  factors_ = {row_factors, engine::stored(scale_by_power_of_two(one, columns))};
  return true;
}

Array ScaledMatrices::scaled() const {
  if (factors_) return original * ((*factors_)[0] * (*factors_)[1]);
  return where(finite, scale_by_power_of_two(original, rows + columns), 0);
}

Array ScaledMatrices::unscaled_inverse(Array inverse) const {
  if (factors_)
    return std::move(inverse) * (matrix_transpose((*factors_)[1]) * matrix_transpose((*factors_)[0]));
  return scale_by_power_of_two(std::move(inverse), matrix_transpose(columns) + matrix_transpose(rows));
}

Array one_norms(Array stack) { return max(sum(abs(std::move(stack)), 1, true), 2, true); }

}  // namespace ambidex::ops
