#include "backend/program.hpp"

#include <algorithm>
#include <cstdlib>

namespace ambidex::backend {
namespace {

template <class Visitor>
void for_each_stream(Launch& launch, const Visitor& visitor) {
  for (Stream& stream : launch.inputs) visitor(stream);
  for (Stream& stream : launch.outputs) visitor(stream);
}

/// Negative, zero or positive as the first of `streams` that moves along both axes finds `a` the faster,
/// has no view, or finds it the slower.
int compare_axes(const std::vector<Stream>& streams, std::size_t a, std::size_t b) {
  for (const Stream& stream : streams) {
    const std::int64_t along_a = std::abs(stream.strides[a]);
    const std::int64_t along_b = std::abs(stream.strides[b]);
    if (stream.data != nullptr && along_a != 0 && along_b != 0 && along_a != along_b) {
      return along_a < along_b ? -1 : 1;
    }
  }
  return 0;
}

/// Scattered writes cost more than scattered reads, but a reduction writes little.
bool is_faster(const Launch& launch, std::size_t a, std::size_t b) {
  return compare_axes(launch.reduced != 0 ? launch.inputs : launch.outputs, a, b) < 0;
}

bool can_merge(Launch& launch, std::size_t outer, std::size_t inner) {
  bool evenly_spaced = has_axis(launch.reduced, outer) == has_axis(launch.reduced, inner);
  for_each_stream(launch, [&](const Stream& stream) {
    evenly_spaced = evenly_spaced && stream.strides[outer] == stream.strides[inner] * launch.shape[inner];
    if (stream.shift.empty()) return;
    const auto& [boundary, axes] = stream.shift;
    evenly_spaced = evenly_spaced && !axes[inner] && (!axes[outer] || boundary != Boundary::clamp);
  });
  return evenly_spaced;
}

}  // namespace

void reorder_axes(Launch& launch, const Shape& order) {
  const auto reorder = [&](Shape& values) {
    Shape result;
    for (const std::int64_t axis : order) result.push_back(values[axis]);
    values = result;
  };
  AxisMask reduced = 0;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (has_axis(launch.reduced, order[i])) reduced |= axis_bit(i);
  }
  launch.reduced = reduced;
  reorder(launch.shape);
  for_each_stream(launch, [&](Stream& stream) {
    reorder(stream.strides);
    if (stream.shift.empty()) return;
    std::vector<AxisShift> axes;
    for (const std::int64_t axis : order) axes.push_back(stream.shift.axes[axis]);
    stream.shift.axes = std::move(axes);
  });
}

void simplify(Launch& launch) {
  Shape order;
  for (std::size_t axis = 0; axis < launch.shape.size(); ++axis) {
    if (launch.shape[axis] == 1) continue;
    std::size_t place = order.size();
    while (place > 0 && is_faster(launch, order[place - 1], axis)) --place;
    order.insert(place, static_cast<std::int64_t>(axis));
  }
  for (std::size_t i = order.size(); i-- > 1;) {
    if (!can_merge(launch, order[i - 1], order[i])) continue;
    for (Stream& input : launch.inputs) {
      if (input.shift.empty()) continue;
      const AxisShift outer = input.shift.axes[order[i - 1]];
      const std::int64_t run = launch.shape[order[i]];
      input.shift.axes[order[i]] = {outer.first * run, outer.extent * run};
    }
    launch.shape[order[i]] *= launch.shape[order[i - 1]];
    order.erase(i - 1);
  }
  reorder_axes(launch, order);
  if (launch.shape.empty()) {
    launch.shape.push_back(1);
    for_each_stream(launch, [](Stream& stream) { stream.strides.push_back(1); });
  }
}

}  // namespace ambidex::backend
