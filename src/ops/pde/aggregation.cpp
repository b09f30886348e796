// A residual says little about the error in a poor conductor. So the iteration is run again on the true
// residual, which is iterative refinement, until the corrections themselves show that the error is small.
#include "ops/pde/aggregation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/notify.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/pde/periodic.hpp"

namespace ambidex::ops {
namespace {

// Jacobi's weights for two sweeps: 1 over the roots of the Chebyshev polynomial on [0.4, 2].
constexpr std::array chebyshev_weights = {0.566, 1.577};
// An axis waits to be coarsened while its spacing is more than this many times the finest.
constexpr double widest_paired_spacing = 1.5;
// The iterations that may pass without a tenth off the residual, which can rise for a while.
constexpr int aggregation_patience = 1000;

/// The sums of neighbouring pairs along an axis. An odd cell at the end stays alone.
Array pair_sums(const Array& x, int axis) {
  const Array even = x.get(along(axis, {0, std::nullopt, 2}));
  const Array odd = x.get(along(axis, {1, std::nullopt, 2}));
  return even +
         (x.shape()[axis] % 2 == 0 ? odd : concat({odd, zeros_like(x.get(along(axis, {0, 1})))}, axis));
}

Array spread_to_pairs(const Array& x, int axis, std::int64_t cells) {
  Shape shape = x.shape();
  shape[axis] *= 2;
  return reshape(stack({x, x}, axis + 1), shape).get(along(axis, {0, cells}));
}

/// The distance from each cell's centre to the one before, and at last to the one after the end. A held point
/// lies half a finest cell beyond the end.
std::vector<double> centre_distances(const std::vector<double>& widths, bool is_periodic) {
  std::vector<double> distances;
  double previous = is_periodic ? widths.back() : 1;
  for (const double width : widths) distances.push_back((std::exchange(previous, width) + width) / 2);
  distances.push_back((previous + (is_periodic ? widths.front() : 1)) / 2);
  return distances;
}

/// Joins the cells in pairs along an axis, and updates their `widths`. A link keeps the conductivity of the
/// face that it crosses, over the longer distance between the new centres.
Network paired(const Network& fine, int axis, std::vector<double>& widths) {
  const std::size_t cells = widths.size();
  const std::vector<double> old_distances = centre_distances(widths, fine.periodic[axis]);
  for (std::size_t i = 0; i < cells; i += 2) widths[i / 2] = widths[i] + (i + 1 < cells ? widths[i + 1] : 0);
  widths.resize((cells + 1) / 2);
  std::vector<double> ratios = centre_distances(widths, fine.periodic[axis]);
  for (std::size_t i = 0; i < ratios.size(); ++i)
    ratios[i] = old_distances[std::min(2 * i, cells)] / ratios[i];
  const bool is_own_neighbour = fine.periodic[axis] && widths.size() == 1;
  const Array factors = asarray(ratios) * (is_own_neighbour ? 0 : 1);

  Network coarse = fine;
  coarse.shape[axis] = std::ssize(widths);
  const auto summed = [&](const Array& x) { return pair_sums(broadcast_to(x, fine.shape), axis); };
  coarse.storage = summed(fine.storage);
  for (int i = 0; i < 3; ++i) {
    if (i == axis) continue;
    coarse.before[i] = summed(fine.before[i]);
    coarse.after[i] = summed(fine.after[i]);
  }
  Array last_links = fine.after[axis].get(along(axis, {1, std::nullopt, 2}));
  if (cells % 2 == 1) last_links = concat({last_links, fine.after[axis].get(along(axis, {-1}))}, axis);
  coarse.before[axis] =
      fine.before[axis].get(along(axis, {0, std::nullopt, 2})) * laid_along(axis, factors[Slice{0, -1}]);
  coarse.after[axis] = last_links * laid_along(axis, factors[Slice{1}]);
  return coarse;
}

/// Evaluates the network's arrays. An axis that the grid lacks has no links, and takes no memory.
void store_links(Network& network, const GridEquation& equation) {
  network.storage = engine::packed(network.storage);
  for (int i = 0; i < 3; ++i) {
    for (Array* links : {&network.before[i], &network.after[i]})
      *links = equation.axes[i].points == 1 ? zeros({1, 1, 1}) : engine::packed(*links);
  }
}

double largest_magnitude(const Array& x) { return max(abs(x)).item<double>(); }

}  // namespace

AggregationSolver::AggregationSolver(const GridEquation& equation, double shift)
    : equation_(equation),
      unknowns_(unknowns_of(equation)),
      volumes_(broadcast_to(cell_volumes(equation), equation.shape()).get(unknowns_)) {
  Network network = network_of(equation, shift);
  const auto crop = [&](Array& x) { x = broadcast_to(x, equation.shape()).get(unknowns_); };
  crop(network.storage);
  network.shape = volumes_.shape();
  std::array<std::vector<double>, 3> widths;
  std::array<double, 3> spacings = {};
  double weakest = equation.total_coupling();
  for (int i = 0; i < 3; ++i) {
    crop(network.before[i]);
    crop(network.after[i]);
    widths[i].assign(static_cast<std::size_t>(network.shape[i]), 1);
    if (network.shape[i] == 1) continue;
    spacings[i] = 1 / std::sqrt(equation.coupling(i));
    weakest = std::min(weakest, equation.coupling(i));
  }
  // A residual this much smaller shows an error even where the weakest links carry it.
  const double contrast = (equation.total_coupling() / min(*equation.resistivity).item<double>() + shift) /
                          (weakest / max(*equation.resistivity).item<double>() + shift);
  reduction_ = std::max(1e-4 / contrast, 1e-15);

  while (true) {
    store_links(network, equation);
    const Array diagonal = network.diagonal();
    Level& level = levels_.emplace_back(Level{network, engine::packed(where(diagonal > 0, 1 / diagonal, 0))});
    if (diagonal.size() == 1) return;
    double finest = std::numeric_limits<double>::infinity();
    for (int i = 0; i < 3; ++i) finest = network.shape[i] > 1 ? std::min(finest, spacings[i]) : finest;
    for (int i = 0; i < 3; ++i) {
      level.is_paired[i] = network.shape[i] > 1 && spacings[i] <= widest_paired_spacing * finest;
      if (!level.is_paired[i]) continue;
      network = paired(network, i, widths[i]);
      spacings[i] *= 2;
    }
  }
}

Array AggregationSolver::cycle(std::size_t depth, const Array& rhs) const {
  const Level& level = levels_[depth];
  if (depth + 1 == levels_.size())
    return equation_.is_enclosed() ? zeros_like(rhs) : rhs * level.inverse_diagonal;
  Array x = engine::stored(chebyshev_weights[0] * level.inverse_diagonal * rhs);
  const auto sweep = [&](double weight) {
    x = engine::stored(x + weight * level.inverse_diagonal * (rhs - level.network.apply(x)));
  };
  sweep(chebyshev_weights[1]);
  Array coarse = engine::stored(rhs - level.network.apply(x));
  for (int i = 0; i < 3; ++i) coarse = level.is_paired[i] ? pair_sums(coarse, i) : coarse;
  coarse = cycle(depth + 1, engine::stored(coarse));
  for (int i = 3; i-- > 0;)
    coarse = level.is_paired[i] ? spread_to_pairs(coarse, i, level.network.shape[i]) : coarse;
  x = engine::stored(x + coarse);
  sweep(chebyshev_weights[1]);
  sweep(chebyshev_weights[0]);
  return x;
}

Array AggregationSolver::without_mean(const Array& x) const {
  return equation_.is_enclosed() ? engine::stored(x - sum(x * volumes_) / sum(volumes_)) : x;
}

/// No change can remove what rounding adds to an enclosed body's total. It is taken from the good conductors,
/// where it matters least.
Array AggregationSolver::without_total(const Array& residual) const {
  if (!equation_.is_enclosed()) return engine::stored(residual);
  const Array weights = 1 / levels_[0].inverse_diagonal;
  return engine::stored(residual - weights * (sum(residual) / sum(weights)));
}

Array AggregationSolver::conjugate_gradients(Array residual) const {
  residual = without_total(residual);
  Array x = zeros_like(residual);
  const double scale = largest_magnitude(residual);
  if (!(scale > 0)) return x;
  residual = engine::stored(residual / scale);
  Array direction = x;
  double previous = 0;
  double best = 1;
  for (int idle = 0; idle < aggregation_patience;) {
    poll_interrupt();
    const Array estimate = without_mean(cycle(0, residual));
    const auto current = sum(residual * estimate).item<double>();
    direction = engine::stored(estimate + (previous > 0 ? current / previous : 0) * direction);
    previous = current;
    const Array response = engine::stored(levels_[0].network.apply(direction));
    const double step = current / sum(direction * response).item<double>();
    if (!(step > 0 && std::isfinite(step))) break;
    x = engine::stored(x + step * direction);
    residual = without_total(residual - step * response);
    const double size = largest_magnitude(residual);
    if (size <= reduction_) return engine::stored(x * scale);
    idle = size < 0.9 * best ? 0 : idle + 1;
    if (idle == 0) best = size;
  }
  throw NumericalError(
      text("{}: the residual stopped falling at {:.3g} times the initial one. Lessen the contrast "
           "in the conductivity",
           equation_.operation, best));
}

Array AggregationSolver::solve(const Array& u, double tol) const {
  Array v = u;
  const Array start = u.get(unknowns_);
  for (double previous = 0;;) {
    const Array stored_heat = levels_[0].network.storage * (v.get(unknowns_) - start);
    const Array correction = conjugate_gradients(net_inflow(v, equation_) - stored_heat);
    v.set(unknowns_, v.get(unknowns_) + correction);
    v = engine::packed(v);
    const double size = largest_magnitude(correction);
    const double change = largest_magnitude(v.get(unknowns_) - start);
    if (size <= 4 * std::numeric_limits<double>::epsilon() * largest_magnitude(v)) return v;
    // The next correction would be smaller by about as much as this one was.
    if (previous > 0 && size * (size / previous) <= tol * change) return v;
    if (!std::isfinite(size) || (previous > 0 && size > previous / 2)) {
      throw NumericalError(
          text("{}: the error stopped falling at {:.3g} times the change in u, short of {}. Lessen "
               "the contrast in the conductivity",
               equation_.operation, size / change, tol));
    }
    previous = size;
  }
}

}  // namespace ambidex::ops
