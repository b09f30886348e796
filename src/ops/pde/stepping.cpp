// Steps in time. Jacobi's method and explicit conduction are the same sweep with different steps.
#include <cmath>
#include <limits>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/pde/implicit.hpp"
#include "ops/pde/periodic.hpp"
#include "ops/pde/problem.hpp"

namespace ambidex::pde {
namespace {

using ops::GridEquation;

void require_count(std::string_view operation, std::string_view name, std::int64_t count) {
  if (count < 0) throw ValueError(text("{}: {} is {}, but cannot be negative", operation, name, count));
}

Array sweep_repeatedly(const Array& u, const GridEquation& equation, double step, std::int64_t sweeps,
                       const std::function<void(double)>& on_progress) {
  std::array<double, backend::most_sweeps_per_pass> steps = {};
  steps.fill(step);
  ops::Field field(u);
  for (std::int64_t done = 0; done < sweeps;) {
    const auto count = static_cast<std::size_t>(std::min(sweeps - done, std::int64_t{steps.size()}));
    done += static_cast<std::int64_t>(field.advance(equation, std::span(steps).first(count)));
    if (on_progress) on_progress(static_cast<double>(done) / static_cast<double>(sweeps));
  }
  return field.writable();
}

Array sweep_periodically(Array u, const GridEquation& equation, double step, std::int64_t sweeps,
                         const std::function<void(double)>& on_progress) {
  const ops::GhostLayers ghosts(equation, std::min<std::int64_t>(sweeps, backend::most_sweeps_per_pass));
  for (std::int64_t done = 0; done < sweeps;) {
    const std::int64_t count = std::min(ghosts.depth(), sweeps - done);
    u = ghosts.removed(sweep_repeatedly(ghosts.added(u), ghosts.equation(), step, count, nullptr));
    done += count;
    if (on_progress) on_progress(static_cast<double>(done) / static_cast<double>(sweeps));
  }
  return engine::packed_copy(u);
}

/// The kernels for a uniform medium weigh a point's own value by 2 + 2 row_coupling, whose rounding would
/// heat or cool a field at every step. Those for a varying medium work in differences, which is slower but
/// safe.
GridEquation without_drift(GridEquation equation, DType dtype) {
  if (equation.resistivity || equation.row_coupling == 0 || equation.row_coupling == 1) return equation;
  equation.resistivity = engine::packed(ones(equation.shape(), dtype));
  return equation;
}

Array jacobi_sweeps(const Array& u, const std::optional<Array>& f, const JacobiOptions& options) {
  const ops::GridProblem problem("jacobi", u, f, {Edge::fixed}, std::nullopt, options.h);
  require_count("jacobi", "sweeps", options.sweeps);
  ops::require_positive("jacobi", "omega", options.omega);
  return problem.solve(problem.dtype(), static_cast<double>(options.sweeps),
                       [&](const Array& start, GridEquation equation) {
                         equation.gain = options.h * options.h;
                         require_usable_gain(equation, start.dtype(), "h^2");
                         return sweep_repeatedly(start, equation, options.omega / equation.total_coupling(),
                                                 options.sweeps, nullptr);
                       });
}

/// The most that the conductances around any unknown add up to. On a chessboard of zeros and ones, each
/// point's balance is that sum or its negative.
double largest_conductance(GridEquation equation, DType dtype) {
  if (!equation.resistivity) return equation.total_coupling();
  equation.source.reset();
  if (equation.has_periodic_axis()) equation = ops::GhostLayers(equation, 1).equation();
  const Shape shape = equation.shape();
  const Array steps_from_corner =
      reshape(arange(shape[0]), {-1, 1, 1}) + reshape(arange(shape[1]), {-1, 1}) + arange(shape[2]);
  ops::Field chessboard(engine::packed(astype(steps_from_corner & 1, dtype)));
  return max(abs(chessboard.balance(equation))).item<double>();
}

/// Up to the limit, each new value is an average of old ones with no negative weight, so nothing can grow.
void require_stable_step(const GridEquation& equation, DType dtype, double h, const HeatOptions& options) {
  const double limit = h * h / (options.diffusivity * largest_conductance(equation, dtype));
  // A caller's own formula for the limit may round otherwise.
  const double epsilon = dtype == DType::float32 && equation.resistivity
                             ? std::numeric_limits<float>::epsilon()
                             : std::numeric_limits<double>::epsilon();
  if (options.dt <= limit * (1 + 4 * epsilon)) return;
  throw ValueError(
      text("heat: dt = {} is unstable unless implicit (--implicit) is set. The largest stable step is {}",
           options.dt, limit));
}

}  // namespace

Array jacobi(const Array& u, const JacobiOptions& options) { return jacobi_sweeps(u, std::nullopt, options); }

Array jacobi(const Array& u, const Array& f, const JacobiOptions& options) {
  return jacobi_sweeps(u, f, options);
}

Array heat(const Array& u, const HeatOptions& options) {
  // An implicit solve costs about as much as this many sweeps.
  constexpr double sweeps_per_implicit_solve = 300;
  const ops::GridProblem problem("heat", u, options.source, options.edges, options.conductivity, options.h,
                                 options.spacings);
  require_count("heat", "steps", options.steps);
  ops::require_positive("heat", "diffusivity", options.diffusivity);
  ops::require_positive("heat", "dt", options.dt);
  const double h = problem.spacing();
  const auto steps = static_cast<double>(options.steps);
  const double sweeps =
      options.implicit ? sweeps_per_implicit_solve * (options.conductivity ? steps : 1) : steps;
  const DType precision = options.implicit ? DType::float64 : problem.dtype();
  return problem.solve(precision, sweeps, [&](const Array& start, GridEquation equation) {
    if (!options.implicit) require_stable_step(equation, precision, h, options);
    equation.gain = h * h / options.diffusivity;
    require_usable_gain(equation, precision, "h^2 / diffusivity");
    const double step = options.dt / equation.gain;
    if (options.implicit)
      return ops::step_implicitly(start, equation, step, options.steps, options.on_progress);
    equation = without_drift(std::move(equation), precision);
    return equation.has_periodic_axis()
               ? sweep_periodically(start, equation, step, options.steps, options.on_progress)
               : sweep_repeatedly(start, equation, step, options.steps, options.on_progress);
  });
}

}  // namespace ambidex::pde
