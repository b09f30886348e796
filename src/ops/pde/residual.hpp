// Measuring how far a grid is from its steady state.
#pragma once

#include "ambidex/pde.hpp"
#include "ops/pde/field.hpp"

namespace ambidex::ops {

/// The integral of `x` over the box, in cells. Under it, the equation is symmetric.
double integral(Array x, const backend::GridAxes& axes);

/// That integral over the box's volume, for periodic axes too.
double average(const Array& x, const GridEquation& equation);

/// The factor that makes the largest magnitude of a first balance 1, which keeps products of balances and
/// corrections within range. Throws NotFinite if there is none.
double residual_scale(const Array& balance);

/// The balance of a first guess of zeros within the fixed edges of `start`. Rounding leaves nothing to gain
/// on a very good guess, which is then held to what this one must reach.
Array blank_balance(const Array& start, const GridEquation& equation);

/// Throws NumericalError for a residual that stays at `share` of the initial one.
[[noreturn]] void refuse_stalled(double share, int cycles, const pde::PoissonOptions& options);

}  // namespace ambidex::ops
