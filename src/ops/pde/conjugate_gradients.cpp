// Coarse grids miss the fine detail of a conductivity. Conjugate gradients, with a cycle for their
// preconditioner, make up for that.
//
// A residual is a flow, and the error that it stands for depends on the conductivity along its way out, which
// may be the least of the whole grid. So the residual over that least conductivity must fall to `tol` times
// the first residual over the local one. The error is then bounded as it is in a uniform medium.
//
// In a good conductor, the mere rounding of u leaves a larger residual than that, although it does no harm.
// So u stays as it is while a correction is found beside it, and the residual is that of their exact sum.
// This is iterative refinement. It works because a balance is computed from differences between neighbours,
// and so is as accurate as the flows themselves.
#include "ops/pde/conjugate_gradients.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/reduction.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/pde/multigrid.hpp"
#include "ops/pde/residual.hpp"

namespace ambidex::ops {
namespace {

// The cycles that may pass without a tenth off the residual, which can rise for a while.
constexpr int conjugate_patience = 1000;
// Below this share of its start, the residual that the iteration tracks has parted from the true one.
constexpr double least_tracked_share = 1e-15;

class ConjugateGradients {
 public:
  ConjugateGradients(const Array& start, const GridEquation& equation, const pde::PoissonOptions& options)
      : start_(start),
        equation_(equation),
        options_(options),
        residual_(Field(start).balance(equation)),
        scale_(residual_scale(residual_)),
        largest_resistivity_(max(*equation.resistivity).item<double>()),
        initial_(norm(residual_)),
        initial_in_poorest_(norm(in_poorest(residual_))) {}

  Array solve() {
    if (initial_ == 0) return engine::packed_copy(start_);
    Multigrid multigrid(equation_);
    Array u = start_;
    for (double previous = std::numeric_limits<double>::infinity();;) {
      const GridEquation for_error = forced_by(without_excess(residual_));
      const Array error = find_error(u, for_error, multigrid);
      const double left = norm(Field(error).balance(for_error));
      u = engine::packed_copy(u + error);
      residual_ = Field(u).balance(equation_);
      if (left <= target(u)) break;
      if (!(left < previous / 2)) {
        require_as_from_blank(left, u);
        break;
      }
      previous = left;
    }
    // The result is the rounded sum, which limits the tolerance that it can be said to meet.
    const double rounded = norm(in_poorest(residual_));
    if (rounded > options_.tol * reference(u)) require_as_from_blank(rounded, u);
    if (options_.on_progress) options_.on_progress(1);
    return u;
  }

 private:
  double norm(const Array& x) const { return std::sqrt(sum(square(x * scale_)).item<double>()); }
  double dot(const Array& a, const Array& b) const {
    return integral((a * scale_) * (b * scale_), equation_.axes);
  }

  /// The balance that the same values would have in the poorest conductor.
  Array in_poorest(const Array& balance) const {
    return balance * (*equation_.resistivity / largest_resistivity_);
  }

  /// The least norm that a balance can have in the poorest conductor, if it causes `change`.
  double least_cause(const Array& change) const {
    const auto longest = static_cast<double>(std::ranges::max(equation_.shape()));
    return std::pow(std::numbers::pi / longest, 2) * norm(change / largest_resistivity_);
  }

  /// The norm that `tol` is a share of. A source in a good conductor can raise it far above its surroundings,
  /// which its first residual does not show, so the change so far counts too.
  double reference(const Array& u) const { return std::max(initial_in_poorest_, least_cause(u - start_)); }
  double target(const Array& u) const { return options_.tol * std::min(initial_, reference(u)); }

  /// Throws unless a residual that can fall no further would do for a first guess of zeros.
  void require_as_from_blank(double residual, const Array& u) const {
    const double blank = std::max(norm(in_poorest(blank_balance(start_, equation_))), least_cause(u));
    if (!std::isfinite(residual) || !(residual <= options_.tol * blank))
      refuse_stalled(residual / reference(u), cycles_, options_);
  }

  GridEquation forced_by(std::optional<Array> source) const {
    GridEquation equation = equation_;
    equation.source = std::move(source);
    equation.gain = 1;
    return equation;
  }

  /// In an enclosed body, no correction can remove what rounding adds to the total of a balance. It is taken
  /// from the good conductors, where it matters least.
  Array without_excess(const Array& balance) const {
    if (!equation_.is_enclosed()) return balance;
    const Array weights = min(*equation_.resistivity) / *equation_.resistivity;
    return engine::packed(balance -
                          weights * (integral(balance, equation_.axes) / integral(weights, equation_.axes)));
  }

  /// The correction to `u`, as near as the target or one run of the iteration allows.
  Array find_error(const Array& u, const GridEquation& for_error, Multigrid& multigrid) {
    const GridEquation unforced = forced_by(std::nullopt);
    Array residual = *for_error.source;
    Array error = engine::packed(zeros_like(u));
    Array direction = error;
    Field estimate(error);
    const double first = norm(residual);
    double best = first;
    double previous = 0;
    for (int idle_cycles = 0; idle_cycles < conjugate_patience;) {
      if (cycles_++ > 0 && options_.on_progress) options_.on_progress(progress_);
      const GridEquation for_estimate = forced_by(residual);
      estimate.clear();
      smooth(estimate, for_estimate);
      multigrid.correct(estimate, estimate.balance(for_estimate));
      smooth(estimate, for_estimate);
      const double current = dot(residual, estimate.values());
      direction =
          engine::packed_copy(estimate.values() + (previous > 0 ? current / previous : 0) * direction);
      previous = current;
      const Array response = Field(direction).balance(unforced);
      const double step = -current / dot(direction, response);
      if (!(step > 0 && std::isfinite(step))) break;
      error = engine::packed_copy(error + step * direction);
      residual = engine::packed_copy(residual + step * response);

      const double size = norm(residual);
      idle_cycles = size < 0.9 * best ? 0 : idle_cycles + 1;
      if (idle_cycles == 0) best = size;
      if (size <= least_tracked_share * first) break;
      // No target is above this bound, which takes no pass over the grid.
      const double bound = options_.tol * initial_;
      if (size <= bound && size <= target(u + error)) break;
      const double share =
          std::log(initial_ / best) / std::log(initial_ / (options_.tol * initial_in_poorest_));
      progress_ = std::max(progress_, std::min(share, 0.99));
    }
    return error;
  }

  const Array& start_;
  const GridEquation& equation_;
  const pde::PoissonOptions& options_;
  Array residual_;
  double scale_;
  double largest_resistivity_;
  double initial_;
  double initial_in_poorest_;
  int cycles_ = 0;
  double progress_ = 0;
};

}  // namespace

Array solve_by_conjugate_gradients(const Array& start, const GridEquation& equation,
                                   const pde::PoissonOptions& options) {
  return ConjugateGradients(start, equation, options).solve();
}

}  // namespace ambidex::ops
