// Rearranging elements. The result shares memory with its argument whenever strides can describe it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ambidex/array.hpp"

namespace ambidex {

/// The same elements in row-major order under another shape. One extent may be -1, to be inferred.
Array reshape(const Array& x, const Shape& shape);

/// Axis `i` of the result is axis `axes[i]` of `x`.
Array permute_dims(const Array& x, const Shape& axes);

/// Moves each axis of `source` to the matching place in `destination`. The other axes keep their order.
Array moveaxis(const Array& x, const Axes& source, const Axes& destination);

/// Reverses the order of all axes.
Array transpose(const Array& x);

/// Swaps the last two axes.
Array matrix_transpose(const Array& x);

/// Inserts an axis of extent 1, which becomes axis `axis` of the result.
Array expand_dims(const Array& x, int axis = 0);

/// Removes the given axes, which must have extent 1, or by default all such axes.
Array squeeze(const Array& x, const Axes& axes = {});

/// Reverses the order of the elements along `axes`.
Array flip(const Array& x, const Axes& axes = {});

Array broadcast_to(const Array& x, const Shape& shape);

/// The shape that arrays of shapes `a` and `b` broadcast to.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// Each array, broadcast to the shape of them all.
std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays);

/// Joins arrays along an axis that they have, in their common type. Without an axis they are flattened first.
Array concat(const std::vector<Array>& arrays, std::optional<int> axis = 0);

/// Joins arrays of one shape along a new axis.
Array stack(const std::vector<Array>& arrays, int axis = 0);

/// The slices of `x` along `axis`, each without that axis.
std::vector<Array> unstack(const Array& x, int axis = 0);

/// Moves elements `shifts` places onwards along `axes`, or in the flattened array; those that leave at one
/// end return at the other. A single shift serves every axis.
Array roll(const Array& x, const Shape& shifts, const Axes& axes = {});

/// Repeats each slice along `axis`, or each element of the flattened array. `repeats` is one count for all,
/// or a vector with a count for each.
Array repeat(const Array& x, Operand repeats, std::optional<int> axis = std::nullopt);

/// Repeats the whole of `x`, `repetitions[i]` times along axis `i`. The two are aligned at their last axes.
Array tile(const Array& x, const Shape& repetitions);

/// What `pad` puts before the elements 1 2 3.
enum class PadMode {
  constant,   ///< 0 0 | 1 2 3, or another value.
  edge,       ///< 1 1 | 1 2 3
  reflect,    ///< 3 2 | 1 2 3
  symmetric,  ///< 2 1 | 1 2 3
  wrap,       ///< 2 3 | 1 2 3
};

/// `x` with `before[i]` and `after[i]` more elements at the two ends of each axis `i`.
Array pad(const Array& x, const Shape& before, const Shape& after, PadMode mode = PadMode::constant,
          Scalar value = false);

}  // namespace ambidex
