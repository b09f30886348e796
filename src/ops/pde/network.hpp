// A grid as cells joined by conductances, in plain array operations. Unlike the kernels it takes periodic
// axes and the time derivative of an implicit step. Arrays are float64, and broadcast to the cells' shape.
#pragma once

#include "ops/pde/field.hpp"

namespace ambidex::ops {

/// The symmetric operator x -> storage · x + the flow out of each cell. Beyond an end that is not periodic, x
/// is zero.
struct Network {
  Shape shape;
  std::array<bool, 3> periodic;
  /// For each axis, the conductance to the cell before, and to the cell after.
  std::array<Array, 3> before;
  std::array<Array, 3> after;
  Array storage;

  Array apply(const Array& x) const;
  Array diagonal() const;
};

/// The share of a whole cell that each point stands for, which is less on an insulated edge.
Array cell_volumes(const GridEquation& equation);

/// The points that are not held.
std::vector<Index> unknowns_of(const GridEquation& equation);

/// All points of the grid. Each stores `shift` times its volume.
Network network_of(const GridEquation& equation, double shift = 0);

/// The balance of each unknown times its volume. Throws NotFinite unless all are finite.
Array net_inflow(const Array& u, const GridEquation& equation);

}  // namespace ambidex::ops
