#include "ops/pde/transfer.hpp"

#include <algorithm>
#include <cmath>

#include "ambidex/creation.hpp"
#include "base/function_ref.hpp"
#include "engine/runtime/execute.hpp"

namespace ambidex::ops {
namespace {

using backend::GridAxes;
using backend::GridAxis;

/// A point of one grid's axis.
struct AxisPoint {
  const GridAxis& axis;
  std::int64_t index;
};

/// The weight of a coarse point in the linear interpolant at a fine one.
double hat_weight(AxisPoint coarse, AxisPoint fine) {
  if (coarse.axis.points == 1) return 1;
  const std::int64_t intervals = fine.axis.points - 1;
  const std::int64_t apart = std::abs(fine.index * (coarse.axis.points - 1) - coarse.index * intervals);
  return static_cast<double>(std::max<std::int64_t>(intervals - apart, 0)) / static_cast<double>(intervals);
}

/// The share of the whole axis that a point stands for.
double length_share(AxisPoint point) {
  return point.axis.points == 1
             ? 1
             : cell_share(point.axis, point.index) / static_cast<double>(point.axis.points - 1);
}

/// The last input at or before an output's place.
std::int64_t input_below(const GridAxis& input, AxisPoint output) {
  return output.axis.points == 1 ? 0 : output.index * (input.points - 1) / (output.axis.points - 1);
}

Array resampling_table(const GridAxes& inputs, const GridAxes& outputs, int taps,
                       FunctionRef<std::int64_t(const GridAxis& input, AxisPoint output)> first_input,
                       FunctionRef<double(AxisPoint input, AxisPoint output)> weight) {
  const std::int64_t pitch = outputs[0].points + outputs[1].points + outputs[2].points;
  return generate({taps + 1, pitch}, DType::float64, [&](void* data) {
    auto* column = static_cast<double*>(data);
    for (std::size_t axis = 0; axis < outputs.size(); ++axis) {
      for (std::int64_t i = 0; i < outputs[axis].points; ++i, ++column) {
        const AxisPoint output = {outputs[axis], i};
        const std::int64_t first = first_input(inputs[axis], output);
        *column = static_cast<double>(first);
        for (int tap = 0; tap < taps; ++tap) {
          const bool counts = first + tap < inputs[axis].points && !outputs[axis].holds(i);
          column[(tap + 1) * pitch] = counts ? weight({inputs[axis], first + tap}, output) : 0;
        }
      }
    }
  });
}

}  // namespace

double cell_share(const GridAxis& axis, std::int64_t i) { return i == 0 || i == axis.points - 1 ? 0.5 : 1; }

GridTransfer GridTransfer::interpolation(const GridAxes& coarse, const GridAxes& fine) {
  return {
      resampling_table(
          coarse, fine, 2, [](const GridAxis& input, AxisPoint output) { return input_below(input, output); },
          [](AxisPoint input, AxisPoint output) { return hat_weight(input, output); }),
      true};
}

GridTransfer GridTransfer::averaging(const GridAxes& fine, const GridAxes& coarse) {
  const auto first_input = [](const GridAxis& input, AxisPoint output) {
    return output.index == 0 ? 0 : input_below(input, {output.axis, output.index - 1}) + 1;
  };
  const auto weight = [](AxisPoint input, AxisPoint output) {
    return hat_weight(output, input) * length_share(input) / length_share(output);
  };
  return {resampling_table(fine, coarse, 4, first_input, weight), false};
}

void GridTransfer::apply(const Array& input, const Array& output) const {
  const auto points = [](const Array& x) { return std::array{x.shape()[0], x.shape()[1], x.shape()[2]}; };
  const auto total = static_cast<double>(input.size() + output.size());
  const engine::Work work = {engine::Work::Kind::elementwise, DType::float64, total * sizeof(double),
                             4 * total};
  engine::execute({"poisson", work, {input, table_}, {output}}, [&](const engine::Site& site) {
    return site.backend.grids->resample(
        {points(input), points(output), static_cast<int>(table_.shape()[0]) - 1, site.address<double>(table_),
         site.address<double>(input), site.address<double>(output), accumulates_});
  });
}

}  // namespace ambidex::ops
