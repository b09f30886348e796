// Values on a grid, and the sweeps that change them. Arrays here are row-major data with three axes.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "ambidex/array.hpp"
#include "backend/grids.hpp"

namespace ambidex::ops {

/// The terms of a point's balance, as backend::Relaxation defines them.
struct GridEquation {
  std::string_view operation;  ///< For messages.
  backend::GridAxes axes;
  double plane_coupling = 0;
  double row_coupling = 0;
  std::optional<Array> resistivity = std::nullopt;
  std::optional<Array> source = std::nullopt;
  double gain = 1;
  /// The kernels do not know of these. Such an axis has two insulated ends in `axes`.
  std::array<bool, 3> periodic = {};

  Shape shape() const { return {axes[0].points, axes[1].points, axes[2].points}; }
  /// The number of axes along which points have neighbours.
  int dimensions() const;
  /// What the couplings of a point's neighbours add up to.
  double total_coupling() const;
  double coupling(int axis) const { return axis == 0 ? plane_coupling : axis == 1 ? row_coupling : 1; }
  bool has_periodic_axis() const { return periodic[0] || periodic[1] || periodic[2]; }
  /// Whether no edge is fixed.
  bool is_enclosed() const;
};

/// `vector` in a shape that broadcasts along one axis of a grid.
Array laid_along(int axis, const Array& vector);

/// Takes turns between two grids of its own, and never writes to the one that it starts from.
class Field {
 public:
  using Result = backend::Relaxation::Result;

  explicit Field(Array start) : values_(std::move(start)) {}

  const Array& values() const { return values_; }
  /// The values, for a job to change in place.
  const Array& writable();
  void clear();

  /// Makes as many of the sweeps as suit one pass, and returns their number.
  std::size_t advance(const GridEquation& equation, std::span<const double> steps,
                      Result result = Result::stepped);

  /// The balance of each point, which is valid until this field is next used.
  const Array& balance(const GridEquation& equation);

 private:
  /// Leaves the result in the spare grid.
  std::size_t relax(const GridEquation& equation, std::span<const double> steps, Result result);

  Array values_;
  bool owns_values_ = false;
  std::optional<Array> spare_;
};

}  // namespace ambidex::ops
