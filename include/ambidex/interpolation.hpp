// Interpolation on a grid. `interp`, for one dimension, is in statistics.hpp.
#pragma once

#include "ambidex/array.hpp"

namespace ambidex {

/// At each point (`x`, `y`), the bilinear surface through a table, in double precision. `values(i, j)` lies
/// at `x_points[j]` and `y_points[i]`, and each of those vectors has two or more finite numbers that ascend
/// strictly. `x` and `y` broadcast. Outside the grid the result is `outside`.
Array interp2(const Array& x, const Array& y, const Array& x_points, const Array& y_points,
              const Array& values, Scalar outside);

}  // namespace ambidex
