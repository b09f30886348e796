// Bilinear interpolation: two searches, and then one fused blend of each cell's four corners.
#include <string>

#include "ambidex/elementwise.hpp"
#include "ambidex/error.hpp"
#include "ambidex/indexing.hpp"
#include "ambidex/interpolation.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/sorting.hpp"

namespace ambidex {
namespace {

/// Where some coordinates lie along one axis of the grid.
struct Location {
  Array cell;      ///< The position of the point before each, or of the nearest cell.
  Array fraction;  ///< From 0 at that point to 1 at the next.
  Array is_outside;
};

Location locate(const Array& coordinates, const Array& given_points) {
  if (is_complex(coordinates.dtype()) || is_complex(given_points.dtype()))
    throw DTypeError("interp2: coordinates must be real");
  const Array x = astype(coordinates, DType::float64);
  const Array points = astype(given_points, DType::float64);
  const std::int64_t count = points.size();
  const Array widths = points[Slice{1, count}] - points[Slice{0, count - 1}];
  if (!all((widths > 0) & isfinite(widths)).item<bool>())
    throw ValueError("interp2: the points must be finite, and ascend strictly");
  const Array cell = minimum(maximum(searchsorted(points, x, Side::right) - 1, 0), count - 2);
  return {cell, (x - take(points, cell)) / take(widths, cell), (x < points[0]) | (x > points[-1])};
}

}  // namespace

Array interp2(const Array& x, const Array& y, const Array& x_points, const Array& y_points,
              const Array& values, Scalar outside) {
  if (x_points.ndim() != 1 || y_points.ndim() != 1 || x_points.size() < 2 || y_points.size() < 2 ||
      values.shape() != Shape{y_points.size(), x_points.size()}) {
    throw ShapeError("interp2: a table of shape " + to_string(values.shape()) +
                     " needs a point for each column and row, and at least two, not " +
                     to_string(x_points.shape()) + " and " + to_string(y_points.shape()));
  }
  const Location across = locate(x, x_points);
  const Location down = locate(y, y_points);
  const Array table = astype(values, is_complex(values.dtype()) ? DType::complex128 : DType::float64);
  const auto along_row = [&](const Array& row) {
    const Array left = row * x_points.size() + across.cell;
    return take(table, left) * (1 - across.fraction) + take(table, left + 1) * across.fraction;
  };
  const Array blend = along_row(down.cell) * (1 - down.fraction) + along_row(down.cell + 1) * down.fraction;
  return where(across.is_outside | down.is_outside, outside, blend);
}

}  // namespace ambidex
