#include "ops/pde/spectral.hpp"

#include <numbers>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/fft.hpp"
#include "ambidex/manipulation.hpp"
#include "base/dtypes.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/pde/network.hpp"
#include "ops/pde/periodic.hpp"

namespace ambidex::ops {
namespace {

/// The modes along one axis, at points j = 0, 1, ... They are sin(θj) from a fixed start and cos(θj) from an
/// insulated one, which are the two parts of a Fourier transform that is padded with zeros. A periodic axis
/// has their sum, as in Hartley's transform.
class AxisModes {
 public:
  AxisModes(const GridEquation& equation, int axis)
      : axis_(axis),
        ends_(equation.axes[axis]),
        is_periodic_(equation.periodic[axis]),
        is_mixed_(ends_.insulated_start != ends_.insulated_end),
        intervals_(is_periodic_ ? ends_.points : ends_.points - 1),
        period_(intervals_ * (is_periodic_ ? 1
                              : is_mixed_  ? 4
                                           : 2)) {}

  /// 4 sin²(θ/2) for each mode. Unlike ends have only the odd multiples of 2π / period.
  Array eigenvalues() const {
    Array k = is_mixed_ ? 2 * arange(intervals_) + 1 : arange(ends_.points);
    if (is_periodic_) k = minimum(k, period_ - k);
    return laid_along(axis_, square(2 * sin(k * (std::numbers::pi / static_cast<double>(period_)))));
  }

  /// `x` is weighted by the cells' volumes already.
  Array analysed(const Array& x) const {
    const Array sums = transform(x);
    return is_mixed_ ? sums.get(along(axis_, {1, std::nullopt, 2})) : sums;
  }

  Array synthesised(const Array& amounts) const {
    const double norm = (is_periodic_ ? 1 : 2) / static_cast<double>(intervals_);
    if (is_periodic_) return transform(amounts) * norm;
    if (is_mixed_) {
      Shape shape = amounts.shape();
      shape[axis_] *= 2;
      const Array at_odd_places = reshape(stack({zeros_like(amounts), amounts}, axis_ + 1), shape);
      return transform(at_odd_places).get(along(axis_, {0, ends_.points})) * norm;
    }
    // The first and last cosines have twice the norm of the others, and such sines are zero.
    const Array k = laid_along(axis_, arange(ends_.points));
    return transform(amounts *
                     where((k == 0) | (k == intervals_), ends_.insulated_start ? norm / 2 : 0, norm));
  }

 private:
  Array transform(const Array& x) const {
    if (is_periodic_) {
      const Array waves = fft::rfft(x, period_, axis_);
      const Array mirrored = flip(waves.get(along(axis_, {1, (period_ + 1) / 2})), axis_);
      return concat({real(waves) - imag(waves), real(mirrored) + imag(mirrored)}, axis_);
    }
    const Array waves = fft::rfft(x, period_, axis_);
    return engine::stored(ends_.insulated_start ? real(waves) : -imag(waves));
  }

  int axis_;
  backend::GridAxis ends_;
  bool is_periodic_;
  bool is_mixed_;
  std::int64_t intervals_;
  std::int64_t period_;
};

}  // namespace

Array add_modal_response(const Array& u, const GridEquation& equation,
                         FunctionRef<Array(const Array& eigenvalues)> response) {
  const std::vector<Index> unknowns = unknowns_of(equation);
  Array x = zeros(equation.shape());
  x.set(unknowns, net_inflow(u, equation));
  std::vector<AxisModes> modes;
  Array eigenvalues = zeros({1, 1, 1});
  for (int i = 0; i < 3; ++i) {
    if (equation.axes[i].points == 1) continue;
    x = modes.emplace_back(equation, i).analysed(x);
    eigenvalues = eigenvalues + engine::stored(equation.coupling(i) * modes.back().eigenvalues());
  }
  x = where(eigenvalues > 0, x * response(eigenvalues), 0);
  for (const AxisModes& axis : modes) x = axis.synthesised(x);
  Array result = u;
  result.set(unknowns, u.get(unknowns) + x.get(unknowns));
  return engine::packed(result);
}

Array solve_by_transforms(const Array& start, const GridEquation& equation, double tol) {
  const auto steady = [](const Array& eigenvalues) { return 1 / eigenvalues; };
  const Array u = add_modal_response(start, equation, steady);
  double condition = 0;
  for (int i = 0; i < 3; ++i) {
    const auto points = static_cast<double>(equation.axes[i].points);
    if (points > 1)
      condition = std::max(condition, points * points * equation.total_coupling() / equation.coupling(i));
  }
  return condition * epsilon(DType::float64) <= tol ? u : add_modal_response(u, equation, steady);
}

}  // namespace ambidex::ops
