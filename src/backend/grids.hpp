// The stencil kernels that a back end offers. Grids are dense and row-major, and none is empty.
#pragma once

#include <array>
#include <cstdint>

#include "ambidex/dtype.hpp"
#include "backend/status.hpp"

namespace ambidex::backend {

/// An end point is either held at its value, or insulated: an unknown whose missing neighbour is the mirror
/// image of the other.
struct GridAxis {
  std::int64_t points = 1;
  bool insulated_start = true;
  bool insulated_end = true;

  constexpr bool holds(std::int64_t i) const {
    return (i == 0 && !insulated_start) || (i == points - 1 && !insulated_end);
  }
  constexpr std::int64_t before(std::int64_t i) const { return i > 0 ? i - 1 : (points > 1 ? 1 : 0); }
  constexpr std::int64_t after(std::int64_t i) const { return i + 1 < points ? i + 1 : (i > 0 ? i - 1 : 0); }
};

/// Planes, rows and columns. A 2-D grid is one insulated plane.
using GridAxes = std::array<GridAxis, 3>;

inline constexpr int most_sweeps_per_pass = 16;

/// Sweeps of u += step · balance, where the balance of a point is gain · source plus what flows in from its
/// neighbours: for each, the coupling of its axis times the conductance between them times their difference.
struct Relaxation {
  enum class Result : std::uint8_t {
    stepped,
    /// With a resistivity, each point's step is divided by the sum of its couplings times conductances.
    stepped_by_diagonal,
    /// Only step · balance, of one sweep. It is zero at held points.
    change,
  };
  DType dtype;  ///< float32 or float64.
  GridAxes axes;
  double plane_coupling;  ///< That along a row is 1.
  double row_coupling;
  double gain;
  const void* input;
  const void* source;       ///< Null for none.
  const void* resistivity;  ///< A conductance is 1 over the mean of two of these, or 1 if this is null.
  void* output;             ///< Apart from all three.
  Result result;
  int sweeps;
  std::array<double, most_sweeps_per_pass> steps;
};

/// Weighted sums along all three axes, from one float64 grid to another.
struct Resampling {
  std::array<std::int64_t, 3> input_points;
  std::array<std::int64_t, 3> output_points;
  int taps;  ///< 2 or 4.
  /// A column for each output plane, then for each row, then for each column. The first row holds the index
  /// of the first input, and `taps` more hold weights, which are zero for inputs beyond the end.
  const double* table;
  const double* input;
  double* output;
  bool accumulate;

  constexpr std::int64_t table_columns() const {
    return output_points[0] + output_points[1] + output_points[2];
  }
};

struct Grids {
  /// Makes as many of the sweeps as suit one pass over memory, at least one, and says how many in `done`. The
  /// bits of the result do not depend on how sweeps are grouped.
  Status (*relax)(const Relaxation& relaxation, int* done) noexcept;
  Status (*resample)(const Resampling& resampling) noexcept;
};

}  // namespace ambidex::backend
