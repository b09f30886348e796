#include "ops/pde/implicit.hpp"

#include <cmath>

#include "ambidex/elementwise.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/pde/aggregation.hpp"
#include "ops/pde/residual.hpp"
#include "ops/pde/spectral.hpp"

namespace ambidex::ops {

Array step_implicitly(const Array& start, GridEquation equation, double step, std::int64_t steps,
                      const std::function<void(double)>& on_progress) {
  // Far below the error of the differences themselves.
  constexpr double step_tolerance = 1e-8;
  if (steps == 0 || !std::isfinite(1 / step)) return engine::packed_copy(start);
  const auto count = static_cast<double>(steps);
  // An enclosed body's average rises with that of its source, and takes no part in the conduction.
  double rise = 0;
  if (equation.is_enclosed() && equation.source) {
    const double heating = average(*equation.source, equation);
    equation.source = engine::packed(*equation.source - heating);
    rise = heating * (equation.gain * step) * count;
  }
  if (!equation.resistivity) {
    // A step divides a mode's distance from its steady value by 1 + step λ, so all are taken at once.
    const Array u = add_modal_response(start, equation, [&](const Array& eigenvalues) {
      return -expm1(-count * log1p(step * eigenvalues)) / eigenvalues;
    });
    if (on_progress) on_progress(1);
    return u + rise;
  }
  const AggregationSolver solver(equation, 1 / step);
  Array u = start;
  for (std::int64_t done = 1; done <= steps; ++done) {
    u = solver.solve(u, step_tolerance);
    if (on_progress) on_progress(static_cast<double>(done) / count);
  }
  return u + rise;
}

}  // namespace ambidex::ops
