// Each coarser grid spans the same box evenly with half as many intervals, rounded up. Its points need not
// lie on finer ones, so no size is special, and a uniform medium stays uniform on every grid.
#include "ops/pde/multigrid.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "engine/record/evaluate.hpp"

namespace ambidex::ops {
namespace {

// One pass over memory on either device.
constexpr std::size_t smoothing_sweeps = 4;
// The rough modes' eigenvalues start at 1 / dimensions. Damping from this share of that took the fewest
// cycles, of 0.4, 0.55, 0.7 and 1, on 2-D and 3-D grids of up to a million points.
constexpr double smoothing_reach = 0.4;
// Sweeps smooth poorly along an axis whose spacing is much wider than another's, so it waits for the others.
constexpr double widest_spacing_ratio = 1.3;

/// The distances between points, relative to the finest grid's.
using Spacings = std::array<double, 3>;

/// An axis shrinks until it has one unknown.
std::int64_t coarser_points(const backend::GridAxis& axis) {
  if (axis.points == 2 && axis.insulated_start && axis.insulated_end) return 1;
  if (axis.points == 3 && !axis.insulated_start && !axis.insulated_end) return 3;
  return axis.points / 2 + 1;
}

/// The next grid's equation, without its arrays, or nothing below the coarsest. It updates `spacings`.
std::optional<GridEquation> coarsen(const GridEquation& fine, Spacings& spacings) {
  double finest = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < 3; ++i) {
    if (coarser_points(fine.axes[i]) < fine.axes[i].points) finest = std::min(finest, spacings[i]);
  }
  const double fine_unit = spacings[2];
  GridEquation coarse = {fine.operation, fine.axes};
  for (std::size_t i = 0; i < 3; ++i) {
    std::int64_t& points = coarse.axes[i].points;
    if (spacings[i] <= widest_spacing_ratio * finest) points = coarser_points(fine.axes[i]);
    if (points > 1)
      spacings[i] *= static_cast<double>(fine.axes[i].points - 1) / static_cast<double>(points - 1);
  }
  if (coarse.shape() == fine.shape() || coarse.dimensions() == 0) return std::nullopt;

  // A balance is in units of the spacing along a row. Rows of one point borrow another, to stay in scale.
  if (coarse.axes[2].points == 1) spacings[2] = std::max(spacings[0], spacings[1]);
  const auto coupling = [&](std::size_t i) {
    return coarse.axes[i].points > 1 ? std::pow(spacings[2] / spacings[i], 2) : 0;
  };
  coarse.plane_coupling = coupling(0);
  coarse.row_coupling = coupling(1);
  coarse.gain = std::pow(spacings[2] / fine_unit, 2);
  return coarse;
}

/// From local averages of the conductivity, at the edges too.
Array coarse_resistivity(const GridEquation& fine, const GridEquation& coarse) {
  const auto unheld = [](backend::GridAxes axes) {
    for (backend::GridAxis& axis : axes) axis = {axis.points};
    return axes;
  };
  const GridTransfer transfer = GridTransfer::averaging(unheld(fine.axes), unheld(coarse.axes));
  const auto averaged = [&](const Array& x) {
    const Array result = engine::blank_array(coarse.shape(), DType::float64);
    transfer.apply(engine::packed(x), result);
    return result;
  };
  return engine::packed(averaged(ones(fine.shape())) / averaged(1 / *fine.resistivity));
}

}  // namespace

void smooth(Field& field, const GridEquation& equation) {
  // Jacobi sweeps, weighted by the roots of the Chebyshev polynomial that is smallest on the rough modes'
  // eigenvalues. Relative to the diagonal, those end at 2.
  const double lowest = smoothing_reach / equation.dimensions();
  const double diagonal = equation.resistivity ? 1 : equation.total_coupling();
  std::array<double, smoothing_sweeps> steps = {};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const double angle = std::numbers::pi * (static_cast<double>(i) + 0.5) / smoothing_sweeps;
    steps[i] = 2 / (diagonal * ((2 + lowest) - (2 - lowest) * std::cos(angle)));
  }
  for (std::size_t done = 0; done < steps.size();) {
    done += field.advance(equation, std::span(steps).subspan(done), Field::Result::stepped_by_diagonal);
  }
}

Multigrid::Multigrid(const GridEquation& finest) {
  Spacings spacings = {1, 1, 1};
  GridEquation fine = finest;
  while (std::optional<GridEquation> coarse = coarsen(fine, spacings)) {
    if (fine.resistivity) coarse->resistivity = coarse_resistivity(fine, *coarse);
    coarse->source = engine::blank_array(coarse->shape(), DType::float64);
    levels_.push_back({*coarse, Field(zeros(coarse->shape())),
                       GridTransfer::averaging(fine.axes, coarse->axes),
                       GridTransfer::interpolation(coarse->axes, fine.axes)});
    fine = *coarse;
  }
}

void Multigrid::correct_from(std::size_t depth, Field& field, const Array& balance) {
  if (depth == levels_.size()) return;
  auto& [equation, correction, down, up] = levels_[depth];
  down.apply(balance, *equation.source);
  correction.clear();
  smooth(correction, equation);
  correct_from(depth + 1, correction, correction.balance(equation));
  smooth(correction, equation);
  up.apply(correction.values(), field.writable());
}

}  // namespace ambidex::ops
