// The stencil kernels that a back end offers.
#pragma once

namespace ambidex::backend {

struct Grids {};

}  // namespace ambidex::backend
