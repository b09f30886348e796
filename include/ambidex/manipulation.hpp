// Rearranging elements. The result shares memory with its argument whenever strides can describe it.
#pragma once

#include "ambidex/array.hpp"

namespace ambidex {

/// The same elements in row-major order under another shape. One extent may be -1, to be inferred.
Array reshape(const Array& x, const Shape& shape);

/// Axis `i` of the result is axis `axes[i]` of `x`.
Array permute_dims(const Array& x, const Shape& axes);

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

}  // namespace ambidex
