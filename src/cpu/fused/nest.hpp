// The plan of a reduction: the order of its axes, its tiles, and the kernels of each result.
#pragma once

#include <optional>
#include <vector>

#include "cpu/fused/interpreter.hpp"
#include "cpu/fused/simd/accumulation.hpp"
#include "cpu/fused/simd/products.hpp"

namespace ambidex::cpu {

/// Whether totals have the elements' own type, or one that they cannot outgrow.
enum class Range { plain, wide };

/// The launch with its axes in the order that reduce.cpp describes, and its tiling.
struct Nest {
  backend::Launch launch;
  Schedule schedule;
  bool is_scattered;  ///< Whether the runs are short and scattered, so that a tile holds one term of each.
  bool by_rows;
  std::optional<std::size_t>
      squares;  ///< The place of a sum of squares, if the only other result is the sum.
  Shape extents;
  std::size_t boundary = 0;                 ///< The first axis of the second group.
  std::vector<Accumulation> accumulations;  ///< One for each result.
  int range_flags = 0;
  int hopeless_flags = 0;  ///< These condemn every plain result unseen, so the work that remains is in vain.

  explicit Nest(const backend::Launch& original);

  /// The kernels for the wide totals of result `i`, if it is a real product by columns.
  const ScaledProducts* column_products(std::size_t i) const {
    if (by_rows || launch.program.results[i].combine != Op::multiply) return nullptr;
    return scaled_products(launch.outputs[i].dtype);
  }

  /// The result whose totals serve result `i`. A mean uses those of a sum of the same terms.
  std::size_t source_of(std::size_t i) const {
    const auto& results = launch.program.results;
    for (std::size_t other = 0; results[i].combine == Op::mean && other < results.size(); ++other) {
      if (results[other].combine == Op::add && results[other].value == results[i].value) return other;
    }
    return i;
  }

  const Accumulation& steps(std::size_t i, Range range) const {
    return range == Range::wide && accumulations[i].wide != nullptr ? *accumulations[i].wide
                                                                    : accumulations[i];
  }

  TileWalk walk(bool reduced) const {
    if (reduced == by_rows) return {launch.shape, extents, boundary, extents.size()};
    return {launch.shape, extents, 0, boundary};
  }
};

}  // namespace ambidex::cpu
