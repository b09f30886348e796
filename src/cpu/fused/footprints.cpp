#include "cpu/fused/footprints.hpp"

#include <algorithm>
#include <cmath>

namespace ambidex::cpu {
namespace {

using backend::Launch;
using backend::Stream;

constexpr double rounding_allowance = 1e-12;

/// The extents of what the stream may read, which for a shifted axis is all of it.
Shape source_shape(const Launch& launch, const Stream& stream) {
  Shape shape = launch.shape;
  for (std::size_t axis = 0; axis < stream.shift.axes.size(); ++axis) {
    if (stream.shift.axes[axis]) shape[axis] = stream.shift.axes[axis].extent;
  }
  return shape;
}

Region span_of(const Stream& stream, const Shape& shape) {
  const OffsetRange range = offset_range(shape, stream.strides);
  const auto start = reinterpret_cast<std::uintptr_t>(stream.data);
  const std::int64_t size = signed_itemsize(stream.dtype);
  return {start + range.begin * size, start + range.end * size, false};
}

double touched_bytes(const Launch& launch, const Stream& stream) {
  const std::int64_t size = signed_itemsize(stream.dtype);
  const std::int64_t step = std::clamp(std::abs(stream.strides.back()) * size, size, cache_line);
  return std::min(static_cast<double>(element_count(launch.shape) * step),
                  span_of(stream, source_shape(launch, stream)).bytes());
}

template <class Visitor>
void for_each_stream(const Launch& launch, const Visitor& visit) {
  for (const Stream& output : launch.outputs) visit(output, true);
  for (const Stream& input : launch.inputs) {
    if (input.data != nullptr) visit(input, false);
  }
}

std::vector<Region> find_regions(std::span<const Launch> launches) {
  std::vector<Region> spans;
  for (const Launch& launch : launches) {
    for_each_stream(launch, [&](const Stream& stream, bool is_written) {
      spans.emplace_back(span_of(stream, source_shape(launch, stream))).is_written = is_written;
    });
  }
  std::ranges::sort(spans, {}, &Region::begin);
  std::vector<Region> regions;
  for (const Region& span : spans) {
    if (regions.empty() || span.begin >= regions.back().end) regions.push_back(span);
    regions.back().end = std::max(regions.back().end, span.end);
    regions.back().is_written = regions.back().is_written || span.is_written;
  }
  return regions;
}

/// Row `r` of a stream lies between the places `low + r * step` and `high + r * step`.
struct Track {
  double low;
  double high;
  double step;
};

Track track_of(const Launch& launch, const Stream& stream, const Region& region) {
  Shape row = source_shape(launch, stream);
  row[0] = 1;
  const Region span = span_of(stream, row);
  const double step = static_cast<double>(stream.strides[0] * signed_itemsize(stream.dtype)) / region.bytes();
  Track track = {region.place_of(span.begin), region.place_of(span.end), step};
  if (stream.shift.empty() || !stream.shift.axes[0]) return track;
  const auto [first, extent] = stream.shift.axes[0];
  const std::int64_t overshoot = std::max({-first, first + launch.shape[0] - extent, std::int64_t{0}});
  // An index that wraps lands at the same place, as far as the axis fills the region.
  const double slack = stream.shift.boundary == backend::Boundary::wrap
                           ? std::abs(static_cast<double>(extent) * step - 1)
                           : std::abs(static_cast<double>(overshoot) * step);
  track.low += static_cast<double>(first) * step - slack;
  track.high += static_cast<double>(first) * step + slack;
  return track;
}

double reach_of(const Track& track, const Footprint& footprint) {
  const double place =
      footprint.first_place + std::round((track.low + track.high) / 2 - footprint.first_place);
  const double drift = (track.step - footprint.row_step) * static_cast<double>(footprint.rows - 1);
  return std::max(track.high + std::max(drift, 0.0) - place, place - track.low - std::min(drift, 0.0)) +
         rounding_allowance;
}

Footprint footprint_of(const Launch& launch, const std::vector<Region>& regions) {
  Footprint footprint;
  for_each_stream(launch, [&](const Stream& stream, bool is_written) {
    const auto region =
        std::ranges::upper_bound(regions, reinterpret_cast<std::uintptr_t>(stream.data), {}, &Region::end);
    const Track track = track_of(launch, stream, *region);
    if (footprint.uses.empty()) {
      footprint.first_place = (track.low + track.high) / 2;
      footprint.rows = launch.shape[0];
      footprint.row_step = footprint.rows > 1 ? track.step : 1;
      footprint.reach = footprint.row_step > 0 ? 0 : 1;
    }
    if (region->is_written) footprint.reach = std::max(footprint.reach, reach_of(track, footprint));
    const auto number = static_cast<std::size_t>(region - regions.begin());
    auto use = std::ranges::find(footprint.uses, number, &Footprint::Use::region);
    if (use == footprint.uses.end()) use = footprint.uses.insert(use, {number, 0, false, false});
    use->bytes = std::min(use->bytes + touched_bytes(launch, stream), region->bytes());
    (is_written ? use->is_written : use->is_read) = true;
  });
  return footprint;
}

}  // namespace

Rows Footprint::rows_between(double from, double to) const {
  const auto rows_below = [&](double place) {
    const double count = std::ceil((place - first_place) / row_step);
    return static_cast<std::int64_t>(std::clamp(count, 0.0, static_cast<double>(rows)));
  };
  return {rows_below(from), rows_below(to)};
}

Footprints::Footprints(std::span<const Launch> launches) : regions(find_regions(launches)) {
  of_launch.reserve(launches.size());
  for (const Launch& launch : launches) of_launch.push_back(footprint_of(launch, regions));
}

}  // namespace ambidex::cpu
