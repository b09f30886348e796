// The steady state of a medium whose conductivity varies.
#pragma once

#include "ambidex/pde.hpp"
#include "ops/pde/field.hpp"

namespace ambidex::ops {

/// Meets the tolerance in every part of the grid, or throws NumericalError.
Array solve_by_conjugate_gradients(const Array& start, const GridEquation& equation,
                                   const pde::PoissonOptions& options);

}  // namespace ambidex::ops
