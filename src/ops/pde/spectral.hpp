// A uniform medium, solved directly: sines, cosines and waves are the modes of its grid, and each decays
// alone.
#pragma once

#include "base/function_ref.hpp"
#include "ops/pde/field.hpp"

namespace ambidex::ops {

/// Adds each mode of the balance of `u`, times `response` of its eigenvalue, to `u`. The constant mode of a
/// grid with no fixed edge is left as it is.
Array add_modal_response(const Array& u, const GridEquation& equation,
                         FunctionRef<Array(const Array& eigenvalues)> response);

/// The steady state. If rounding could leave an error above `tol`, it is refined once.
Array solve_by_transforms(const Array& start, const GridEquation& equation, double tol);

}  // namespace ambidex::ops
