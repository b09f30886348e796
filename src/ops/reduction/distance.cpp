// Pairwise distances, as fused reductions over blocks of rows. Only the distances are ever stored.
#include "ambidex/distance.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/interop.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/statistics.hpp"
#include "base/text.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

// A block meets itself, and half of those pairs are not wanted. With this many blocks, that adds a sixteenth.
constexpr std::int64_t distance_blocks = 16;
constexpr std::int64_t fewest_block_rows = 32;

/// The norm along the last of three axes.
Array minkowski_norms(const Array& differences, double order, bool skip_nan) {
  if (std::isinf(order)) return skip_nan ? nanmax(abs(differences), 2) : max(abs(differences), 2);
  const Array powers = order == 2 ? square(differences) : pow(abs(differences), order);
  return pow(skip_nan ? nanmean(powers, 2) * powers.shape()[2] : sum(powers, 2), 1 / order);
}

}  // namespace

Array pdist(const Array& points, double order, bool skip_nan) {
  if (points.ndim() != 2) {
    throw ShapeError(text("pdist: expected a matrix with a row for each point, but the shape is {}",
                          to_string(points.shape())));
  }
  ops::require_order("pdist", points.dtype());
  if (!(order > 0)) throw ValueError(text("pdist: the order must be positive, but it is {}", order));
  const DType dtype = ops::mean_type(points.dtype());
  const std::int64_t count = points.shape()[0];
  if (count < 2) return zeros({0}, dtype);
  const std::int64_t pairs = checked_count("pdist", {count, count - 1}) / 2;
  if (points.size() == 0) return full({pairs}, skip_nan ? NAN : 0, dtype);

  const Array rows = contiguous(ops::cast(points, dtype));
  const std::int64_t height = std::max(count / distance_blocks, fewest_block_rows);
  Array result = copy(zeros({pairs}, dtype));
  std::int64_t filled = 0;
  for (std::int64_t first = 0; first < count - 1; first += height) {
    const Array block =
        minkowski_norms(rows(Slice{first, first + height}, newaxis) - rows[Slice{first}], order, skip_nan);
    const Array wanted = block[arange(block.shape()[0])(whole, newaxis) < arange(block.shape()[1])];
    result.set({Slice{filled, filled + wanted.size()}}, wanted);
    filled += wanted.size();
  }
  return result;
}

}  // namespace ambidex
