// The arguments of the solvers on grids: their checks, and their way to one device.
#pragma once

#include "ambidex/pde.hpp"
#include "base/function_ref.hpp"
#include "ops/pde/field.hpp"

namespace ambidex::ops {

/// Throws ValueError unless `value` is positive and finite.
void require_positive(std::string_view operation, std::string_view name, double value);

/// Throws ValueError if the source's factor, which `formula` names, is beyond the range of `dtype`.
void require_usable_gain(const GridEquation& equation, DType dtype, std::string_view formula);

class GridProblem {
 public:
  GridProblem(std::string_view operation, const Array& u, std::optional<Array> source,
              const std::vector<pde::Edge>& edges, std::optional<Array> conductivity, double h,
              const std::vector<double>& spacings = {});

  DType dtype() const { return dtype_; }
  /// Along the last axis, which is the unit of the couplings.
  double spacing() const { return spacing_; }

  /// Runs `method` in `precision`, on the device that suits about `sweeps` sweeps, and gives its result the
  /// caller's shape and type. A grid with no unknowns is its own solution.
  Array solve(DType precision, double sweeps,
              FunctionRef<Array(const Array& u, GridEquation equation)> method) const;

 private:
  void set_couplings(const std::vector<double>& spacings);
  Array laid_out(const Array& x, DType precision) const;
  Array resistivity(DType precision) const;

  GridEquation equation_;  ///< Without its arrays.
  Array u_;
  std::optional<Array> source_;
  std::optional<Array> conductivity_;
  DType dtype_;
  double spacing_;
};

}  // namespace ambidex::ops
