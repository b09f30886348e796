#include "cpu/fused/nest.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ambidex::cpu {
namespace {

// A sample of a product's factors takes 1.4 µs on a Skylake core, or 5% of the time for this many.
constexpr std::int64_t fewest_factors_to_sample = 1 << 17;
constexpr std::int64_t sample_size = 256;
// A run this short costs more to start than to fold.
constexpr std::int64_t longest_short_run = 9;
// Below this, the cost of starting each tile outweighs a better fit in the cache.
constexpr std::int64_t smallest_tile = 256;

Accumulation accumulation_of(Op op, DType dtype) {
  if (const Accumulation* steps =
          kernels().accumulation[static_cast<std::size_t>(op)][static_cast<std::size_t>(dtype)])
    return *steps;
  const Kernel combine = kernels().find(op, dtype, dtype);
  Accumulation steps = {.total_bytes = itemsize(dtype),
                        .fold = kernels().find_fold(op, dtype),
                        .absorb = combine,
                        .merge = combine};
  std::memcpy(steps.identity.data(), identity_of(op, dtype).bytes, itemsize(dtype));
  return steps;
}

/// Whether result `i` is a real product that would come near the end of its range if all its factors were
/// like the first few. A wrong guess costs only time.
bool is_bound_out_of_range(const backend::Launch& launch, const Schedule& schedule, std::size_t i) {
  const DType dtype = launch.outputs[i].dtype;
  if (launch.program.results[i].combine != Op::multiply || !is_real_floating(dtype) ||
      element_count(launch.shape) < fewest_factors_to_sample)
    return false;
  const Tile tile = {Shape::filled(launch.shape.size(), 0),
                     choose_tile_extents(launch, std::min(sample_size, schedule.capacity))};
  Interpreter interpreter(launch, schedule);
  interpreter.run(tile, nullptr);
  scalar::Wide sample;
  scaled_products(dtype)->fold(&sample, interpreter.result(i), 1, tile.size());
  if (scalar::is_special(sample)) return false;
  const double exponent = static_cast<double>(sample.exponent) + std::log2(std::abs(sample.fraction));
  const auto factors = static_cast<double>(reduced_count(launch.shape, launch.reduced));
  const int range = dtype == DType::float32 ? scalar::Format<float>::bias : scalar::Format<double>::bias;
  return std::abs(exponent) / static_cast<double>(tile.size()) * factors > 0.75 * range;
}

/// Whether the runs are so short and scattered, as in pooling, that it is quicker to go by columns, with one
/// term of each result in a tile. Only means do: the order of a matrix's sums must not depend on its batch.
bool has_scattered_runs(const backend::Launch& launch) {
  if (launch.inputs.size() != 1 || launch.program.results[0].combine != Op::mean ||
      reduced_count(launch.shape, launch.reduced) > longest_short_run)
    return false;
  const bool is_at_an_end =
      launch.reduced == axis_bit(0) || launch.reduced == axis_bit(launch.shape.size() - 1);
  return !is_at_an_end || !is_row_major(launch.shape, launch.inputs[0].strides);
}

/// The place of the sum of squares, if the results are that and the sum of the same real values.
std::optional<std::size_t> squares_beside_sum(const backend::Launch& launch) {
  const auto& results = launch.program.results;
  if (results.size() != 2 || results[0].value != results[1].value ||
      !is_real_floating(launch.outputs[0].dtype))
    return std::nullopt;
  for (const std::size_t i : {0, 1}) {
    if (results[i].combine == Op::sum_of_squares && results[1 - i].combine == Op::add) return i;
  }
  return std::nullopt;
}

/// Tiles that hold one term of many results. A long consecutive row is a tile by itself, and needs no copy.
Shape extents_across_runs(const backend::Launch& launch, std::int64_t capacity) {
  Shape extents = Shape::filled(launch.shape.size(), 1);
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    if (has_axis(launch.reduced, axis)) continue;
    extents[axis] = std::min(launch.shape[axis], capacity / element_count(extents));
    if (launch.inputs[0].strides[axis] == 1 && extents[axis] >= smallest_tile) break;
  }
  return extents;
}

}  // namespace

Nest::Nest(const backend::Launch& original)
    : launch(original),
      schedule(original),
      is_scattered(has_scattered_runs(original)),
      by_rows(!is_scattered && has_axis(original.reduced, original.shape.size() - 1)),
      squares(squares_beside_sum(original)) {
  // The schedule has not counted the totals, which must share the first-level cache with its blocks.
  if (is_scattered || (squares && !by_rows))
    schedule.capacity = std::max(schedule.capacity / 2, std::min(schedule.capacity, smallest_tile));
  const Shape in_memory_order = is_scattered ? extents_across_runs(original, schedule.capacity)
                                             : choose_tile_extents(original, schedule.capacity);
  Shape order;
  for (const bool reduced : {!by_rows, by_rows}) {
    boundary = order.size();
    for (std::size_t axis = 0; axis < original.shape.size(); ++axis) {
      if (has_axis(original.reduced, axis) != reduced) continue;
      order.push_back(static_cast<std::int64_t>(axis));
      extents.push_back(in_memory_order[axis]);
    }
  }
  backend::reorder_axes(launch, order);
  accumulations.reserve(launch.outputs.size());
  for (std::size_t i = 0; i < launch.outputs.size(); ++i) {
    accumulations.push_back(accumulation_of(launch.program.results[i].combine, launch.outputs[i].dtype));
    if (is_bound_out_of_range(original, schedule, i)) accumulations.back() = *accumulations.back().wide;
    range_flags |= accumulations.back().range_flags;
  }
  if (accumulations.size() == 1 && accumulations[0].is_harmed == nullptr) hopeless_flags = range_flags;
}

}  // namespace ambidex::cpu
