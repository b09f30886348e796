// A medium whose conductivity varies, on any grid: conjugate gradients, preconditioned by a multigrid cycle
// whose coarser networks join cells in pairs.
#pragma once

#include <vector>

#include "ops/pde/network.hpp"

namespace ambidex::ops {

class AggregationSolver {
 public:
  /// `shift` is 1 over the size of an implicit step, or 0 for the steady state.
  AggregationSolver(const GridEquation& equation, double shift);

  /// The v for which shift (v − u) is the balance of v, to within about `tol` times the largest change. With
  /// no fixed edge, the sources must cancel, and v has the average of `u`. Throws NumericalError if it
  /// stalls.
  Array solve(const Array& u, double tol) const;

 private:
  struct Level {
    Network network;
    Array inverse_diagonal;
    std::array<bool, 3> is_paired = {};  ///< Along which axes the next level joins cells.
  };

  Array cycle(std::size_t depth, const Array& rhs) const;
  Array conjugate_gradients(Array residual) const;
  Array without_mean(const Array& x) const;
  Array without_total(const Array& residual) const;

  GridEquation equation_;
  std::vector<Index> unknowns_;
  Array volumes_;
  std::vector<Level> levels_;
  double reduction_;  ///< Of the residual, in one run of the iteration.
};

}  // namespace ambidex::ops
