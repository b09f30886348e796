#include "ops/pde/network.hpp"

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/pde/periodic.hpp"

namespace ambidex::ops {
namespace {

Array axis_shares(const GridEquation& equation, int axis) {
  const std::int64_t points = equation.axes[axis].points;
  if (equation.periodic[axis] || points == 1) return ones({1, 1, 1});
  const Array i = laid_along(axis, arange(points));
  return where((i == 0) | (i == points - 1), 0.5, 1.0);
}

}  // namespace

Array Network::apply(const Array& x) const {
  Array total = storage * x;
  for (int i = 0; i < 3; ++i) {
    if (shape[i] == 1) {
      total = total + (before[i] + after[i]) * x;
      continue;
    }
    const Array first = x.get(along(i, {0, 1}));
    const Array wide = periodic[i] ? concat({x.get(along(i, {-1})), x, first}, i)
                                   : concat({zeros_like(first), x, zeros_like(first)}, i);
    // In differences, a flow is as accurate as the values that drive it.
    total =
        total + (before[i] * (x - wide.get(along(i, {0, -2}))) + after[i] * (x - wide.get(along(i, {2}))));
  }
  return total;
}

Array Network::diagonal() const {
  Array total = storage;
  for (int i = 0; i < 3; ++i) total = total + before[i] + after[i];
  return broadcast_to(total, shape);
}

Array cell_volumes(const GridEquation& equation) {
  return axis_shares(equation, 0) * axis_shares(equation, 1) * axis_shares(equation, 2);
}

std::vector<Index> unknowns_of(const GridEquation& equation) {
  std::vector<Index> unknowns;
  for (const backend::GridAxis& axis : equation.axes)
    unknowns.emplace_back(Slice{axis.insulated_start ? 0 : 1, axis.points - (axis.insulated_end ? 0 : 1)});
  return unknowns;
}

Network network_of(const GridEquation& equation, double shift) {
  Network network = {equation.shape(), equation.periodic, {}, {}, shift * cell_volumes(equation)};
  for (int i = 0; i < 3; ++i) {
    const std::int64_t points = network.shape[i];
    network.before[i] = network.after[i] = zeros({1, 1, 1});
    if (points == 1) continue;
    const Array face =
        equation.coupling(i) * axis_shares(equation, (i + 1) % 3) * axis_shares(equation, (i + 2) % 3);
    const auto link = [&](std::int64_t towards, std::int64_t end) {
      const std::optional<Array>& r = equation.resistivity;
      const Array conductance = r ? face * (2 / (*r + roll(*r, {-towards}, i))) : face;
      return equation.periodic[i] ? conductance : where(laid_along(i, arange(points)) == end, 0, conductance);
    };
    network.before[i] = link(-1, 0);
    network.after[i] = link(1, points - 1);
  }
  return network;
}

Array net_inflow(const Array& u, const GridEquation& equation) {
  Array inflow = -network_of(equation).apply(u);
  if (equation.source) inflow = inflow + equation.gain * *equation.source * cell_volumes(equation);
  Array result = engine::packed_copy(inflow.get(unknowns_of(equation)));
  if (all(isfinite(result)).item<bool>()) return result;
  throw NotFinite(
      text("{}: u or the source holds NaN or Inf, or the residual overflows", equation.operation));
}

}  // namespace ambidex::ops
