#include "ops/pde/field.hpp"

#include <algorithm>

#include "ambidex/creation.hpp"
#include "ambidex/manipulation.hpp"
#include "base/notify.hpp"
#include "engine/record/evaluate.hpp"

namespace ambidex::ops {

int GridEquation::dimensions() const {
  return static_cast<int>(std::ranges::count_if(axes, [](const auto& axis) { return axis.points > 1; }));
}

double GridEquation::total_coupling() const {
  return 2 * (plane_coupling + row_coupling + (axes[2].points > 1 ? 1 : 0));
}

bool GridEquation::is_enclosed() const {
  return std::ranges::all_of(axes,
                             [](const auto& axis) { return axis.insulated_start && axis.insulated_end; });
}

Array laid_along(int axis, const Array& vector) {
  Shape shape = {1, 1, 1};
  shape[axis] = vector.size();
  return reshape(vector, shape);
}

const Array& Field::writable() {
  if (!owns_values_) values_ = engine::packed_copy(values_);
  owns_values_ = true;
  return values_;
}

void Field::clear() {
  if (!owns_values_) values_ = engine::blank_array(values_.shape(), values_.dtype());
  owns_values_ = true;
  engine::evaluate_into(values_, zeros_like(values_));
}

std::size_t Field::advance(const GridEquation& equation, std::span<const double> steps, Result result) {
  const std::size_t done = relax(equation, steps, result);
  std::swap(values_, *spare_);
  if (!owns_values_) spare_.reset();
  owns_values_ = true;
  return done;
}

const Array& Field::balance(const GridEquation& equation) {
  relax(equation, std::array{1.0}, Result::change);
  return *spare_;
}

std::size_t Field::relax(const GridEquation& equation, std::span<const double> steps, Result result) {
  poll_interrupt();
  if (!spare_) spare_ = engine::blank_array(values_.shape(), values_.dtype());
  steps = steps.first(std::min<std::size_t>(steps.size(), backend::most_sweeps_per_pass));
  engine::Job job = {equation.operation, {}, {values_}, {*spare_}};
  if (equation.source) job.reads.push_back(*equation.source);
  if (equation.resistivity) job.reads.push_back(*equation.resistivity);
  job.work = {engine::Work::Kind::elementwise, values_.dtype(),
              static_cast<double>(engine::node_of(values_).bytes() * (job.reads.size() + 1)),
              static_cast<double>(values_.size()) * static_cast<double>(steps.size())};
  int done = 0;
  engine::execute(job, [&](const engine::Site& site) {
    backend::Relaxation call = {
        .dtype = values_.dtype(),
        .axes = equation.axes,
        .plane_coupling = equation.plane_coupling,
        .row_coupling = equation.row_coupling,
        .gain = equation.gain,
        .input = site.address(values_),
        .source = equation.source ? site.address(*equation.source) : nullptr,
        .resistivity = equation.resistivity ? site.address(*equation.resistivity) : nullptr,
        .output = site.address(*spare_),
        .result = result,
        .sweeps = static_cast<int>(steps.size()),
        .steps = {}};
    std::ranges::copy(steps, call.steps.begin());
    return site.backend.grids->relax(call, &done);
  });
  return static_cast<std::size_t>(done);
}

}  // namespace ambidex::ops
