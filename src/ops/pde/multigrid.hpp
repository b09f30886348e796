// The parts of a V-cycle, in float64, on a grid of any size.
#pragma once

#include <vector>

#include "ops/pde/transfer.hpp"

namespace ambidex::ops {

/// Damps the errors that are too rough for a coarser grid.
void smooth(Field& field, const GridEquation& equation);

/// The ever coarser grids below one.
class Multigrid {
 public:
  explicit Multigrid(const GridEquation& finest);

  /// Removes most of the smooth error from a field on the finest grid, given its balance.
  void correct(Field& field, const Array& balance) { correct_from(0, field, balance); }

 private:
  struct Level {
    GridEquation equation;  ///< Its source is the averaged balance of the grid above.
    Field correction;
    GridTransfer down;
    GridTransfer up;
  };

  void correct_from(std::size_t depth, Field& field, const Array& balance);

  std::vector<Level> levels_;
};

}  // namespace ambidex::ops
