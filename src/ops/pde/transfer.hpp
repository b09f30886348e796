// Moving float64 values between two grids that span the same box.
#pragma once

#include "ops/pde/field.hpp"

namespace ambidex::ops {

/// The length that a point stands for, in spacings: an end point has half a cell.
double cell_share(const backend::GridAxis& axis, std::int64_t i);

class GridTransfer {
 public:
  /// Adds the linear interpolant to the points that are not held.
  static GridTransfer interpolation(const backend::GridAxes& coarse, const backend::GridAxes& fine);
  /// Sets the points that are not held to local averages, and the others to zero. It is the adjoint of
  /// interpolation, which keeps a multigrid cycle symmetric. No axis may lose more than half its intervals,
  /// unless it has only one.
  static GridTransfer averaging(const backend::GridAxes& fine, const backend::GridAxes& coarse);

  void apply(const Array& input, const Array& output) const;

 private:
  GridTransfer(Array table, bool accumulates) : table_(std::move(table)), accumulates_(accumulates) {}

  Array table_;  ///< As backend::Resampling lays it out.
  bool accumulates_;
};

}  // namespace ambidex::ops
