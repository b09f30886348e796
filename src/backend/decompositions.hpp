// The matrix decompositions that a back end offers beside LU.
#pragma once

namespace ambidex::backend {

struct Decompositions {};

}  // namespace ambidex::backend
