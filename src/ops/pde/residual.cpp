#include "ops/pde/residual.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/pde/network.hpp"
#include "ops/pde/transfer.hpp"

namespace ambidex::ops {

double integral(Array x, const backend::GridAxes& axes) {
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const backend::GridAxis& axis = axes[i];
    if (!axis.insulated_start && !axis.insulated_end) continue;
    Shape shape = {1, 1, 1};
    shape[i] = axis.points;
    x = std::move(x) * generate(shape, DType::float64, [&](void* data) {
          for (std::int64_t j = 0; j < axis.points; ++j) static_cast<double*>(data)[j] = cell_share(axis, j);
        });
  }
  return sum(std::move(x)).item<double>();
}

double average(const Array& x, const GridEquation& equation) {
  const Array volumes = broadcast_to(cell_volumes(equation), equation.shape());
  return sum(x * volumes).item<double>() / sum(volumes).item<double>();
}

double residual_scale(const Array& balance) {
  const auto largest = max(abs(balance)).item<double>();
  if (!std::isfinite(largest)) throw NotFinite("poisson: u or f holds NaN or Inf, or the residual overflows");
  return 1 / std::max(largest, std::numeric_limits<double>::min());
}

Array blank_balance(const Array& start, const GridEquation& equation) {
  Array blank = start;
  blank.set(unknowns_of(equation), 0);
  return Field(engine::packed(blank)).balance(equation);
}

void refuse_stalled(double share, int cycles, const pde::PoissonOptions& options) {
  throw NumericalError(
      text("poisson: the residual stopped falling at {:.3g} times the initial one, after {} cycles, "
           "and tol is {}. Raise tol{}",
           share, cycles, options.tol,
           options.conductivity ? ", or lessen the contrast in the conductivity" : ""));
}

}  // namespace ambidex::ops
