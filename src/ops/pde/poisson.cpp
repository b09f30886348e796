// The steady state: multigrid cycles, until the true residual is small enough.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/schedule/evaluate.hpp"
#include "ops/pde/multigrid.hpp"
#include "ops/pde/problem.hpp"

namespace ambidex::pde {
namespace {

using ops::Field;
using ops::GridEquation;

// A solve costs about as much as this many sweeps.
constexpr double sweeps_per_solve = 300;
// The cycles that may pass without a tenth off the residual. That of conjugate gradients can rise for a
// while.
constexpr int plain_patience = 3;
constexpr int conjugate_patience = 100;

/// The integral of `x` over the box, in cells. Under it, the equation is symmetric.
double integral(Array x, const backend::GridAxes& axes) {
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const backend::GridAxis& axis = axes[i];
    if (!axis.insulated_start && !axis.insulated_end) continue;
    Shape shape = {1, 1, 1};
    shape[i] = axis.points;
    x = std::move(x) * generate(shape, DType::float64, [&](void* data) {
          for (std::int64_t j = 0; j < axis.points; ++j)
            static_cast<double*>(data)[j] = ops::cell_share(axis, j);
        });
  }
  return sum(std::move(x)).item<double>();
}

/// Judges the balance after each cycle.
class Convergence {
 public:
  Convergence(const Array& start, const GridEquation& equation, const PoissonOptions& options)
      : start_(start), equation_(equation), options_(options) {
    Field field(start);
    const Array& balance = field.balance(equation);
    const auto largest = max(abs(balance)).item<double>();
    if (!std::isfinite(largest))
      throw NotFinite("poisson: u or f holds NaN or Inf, or the residual overflows");
    scale_ = 1 / std::max(largest, std::numeric_limits<double>::min());
    initial_ = best_ = norm(balance);
  }

  bool is_solved_already() const { return initial_ == 0; }
  /// A factor that keeps products of balances and corrections within range.
  double scale() const { return scale_; }

  /// Throws when there is no more hope.
  bool is_reached(const Array& balance) {
    const double residual = norm(balance);
    ++cycles_;
    idle_cycles_ = residual < 0.9 * best_ ? 0 : idle_cycles_ + 1;
    if (idle_cycles_ == 0) best_ = residual;
    const bool has_stalled = idle_cycles_ >= (equation_.resistivity ? conjugate_patience : plain_patience);
    // Rounding leaves nothing to gain on a very good guess, which is then held to what a blank one must
    // reach.
    const bool reached =
        residual <= options_.tol * initial_ || (has_stalled && residual <= options_.tol * blank_residual());
    if (!reached && (has_stalled || !std::isfinite(residual))) {
      throw NumericalError(
          text("poisson: the residual stopped falling at {:.3g} times the initial one, after {} cycles, "
               "and tol is {}. Raise tol",
               residual / initial_, cycles_, options_.tol));
    }
    if (options_.on_progress)
      options_.on_progress(reached ? 1 : std::log(initial_ / best_) / -std::log(options_.tol));
    return reached;
  }

 private:
  double norm(const Array& balance) const { return std::sqrt(sum(square(balance * scale_)).item<double>()); }

  /// That of a first guess of zeros within the fixed edges.
  double blank_residual() const {
    std::vector<Index> unknowns;
    for (const backend::GridAxis& axis : equation_.axes) {
      unknowns.emplace_back(Slice{axis.insulated_start ? 0 : 1, axis.points - (axis.insulated_end ? 0 : 1)});
    }
    Array blank = start_;
    blank.set(unknowns, 0);
    return norm(Field(engine::packed(blank)).balance(equation_));
  }

  const Array& start_;
  const GridEquation& equation_;
  const PoissonOptions& options_;
  double scale_;
  double initial_;
  double best_;
  int cycles_ = 0;
  int idle_cycles_ = 0;
};

Array solve_by_cycles(const Array& start, const GridEquation& equation, Convergence& convergence) {
  ops::Multigrid multigrid(equation);
  Field u(start);
  while (true) {
    smooth(u, equation);
    const Array& balance = u.balance(equation);
    if (convergence.is_reached(balance)) return u.values();
    multigrid.correct(u, balance);
    smooth(u, equation);
  }
}

/// Coarse grids miss the fine detail of a conductivity. Conjugate gradients, with a cycle for their
/// preconditioner, make up for that.
Array solve_by_conjugate_gradients(const Array& start, const GridEquation& equation,
                                   Convergence& convergence) {
  const auto dot = [&](const Array& a, const Array& b) {
    return integral((a * convergence.scale()) * (b * convergence.scale()), equation.axes);
  };
  ops::Multigrid multigrid(equation);
  GridEquation unforced = equation;
  unforced.source.reset();
  GridEquation for_error = unforced;
  for_error.gain = 1;
  Array u = start;
  Array residual = Field(u).balance(equation);
  Array direction = zeros_like(u);
  Field estimate(direction);
  double previous = 0;
  do {
    for_error.source = residual;
    estimate.clear();
    smooth(estimate, for_error);
    multigrid.correct(estimate, estimate.balance(for_error));
    smooth(estimate, for_error);
    const double current = dot(residual, estimate.values());
    direction = engine::packed_copy(estimate.values() + (previous > 0 ? current / previous : 0) * direction);
    previous = current;
    const double curvature = -dot(direction, Field(direction).balance(unforced));
    if (curvature > 0) u = engine::packed_copy(u + dot(residual, direction) / curvature * direction);
    residual = Field(u).balance(equation);
  } while (!convergence.is_reached(residual));
  return u;
}

Array solve_steady(const Array& start, const GridEquation& equation, const PoissonOptions& options) {
  Convergence convergence(start, equation, options);
  if (convergence.is_solved_already()) return engine::packed_copy(start);
  return (equation.resistivity ? solve_by_conjugate_gradients : solve_by_cycles)(start, equation,
                                                                                 convergence);
}

/// With no fixed edge there is a solution only if the sources cancel, and any constant may be added to it.
Array solve_enclosed(const Array& start, GridEquation equation, const PoissonOptions& options,
                     DType source_type) {
  const double volume = integral(ones(equation.shape()), equation.axes);
  const auto average = [&](const Array& x) { return integral(x, equation.axes) / volume; };
  const double excess = average(*equation.source);
  const double epsilon = source_type == DType::float32 ? std::numeric_limits<float>::epsilon()
                                                       : std::numeric_limits<double>::epsilon();
  if (std::abs(excess) > std::sqrt(epsilon) * average(abs(*equation.source))) {
    throw ValueError(
        text("poisson: every edge is insulated and f averages {}, so there is no steady state. "
             "Subtract that from f, or fix an edge",
             excess));
  }
  equation.source = engine::packed(*equation.source - excess);
  const Array u = solve_steady(start, equation, options);
  return u + average(start - u);
}

}  // namespace

Array poisson(const Array& u, const Array& f, const PoissonOptions& options) {
  const ops::GridProblem problem("poisson", u, f, options.edges, options.conductivity);
  ops::require_positive("poisson", "h", options.h);
  ops::require_positive("poisson", "tol", options.tol);
  const bool is_enclosed = std::ranges::count(options.edges, Edge::fixed) == 0;
  // In float32, the rounding of u alone would leave a residual of about 1% on a grid of 1000 × 1000.
  return problem.solve(DType::float64, sweeps_per_solve, [&](const Array& start, GridEquation equation) {
    equation.gain = options.h * options.h;
    require_usable_gain(equation, DType::float64, "h^2");
    return is_enclosed ? solve_enclosed(start, equation, options, f.dtype())
                       : solve_steady(start, equation, options);
  });
}

}  // namespace ambidex::pde
