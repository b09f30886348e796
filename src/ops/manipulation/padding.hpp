// Arrays cut or surrounded with zeros.
#pragma once

#include "ambidex/array.hpp"

namespace ambidex::ops {

/// A new row-major array of `shape`, which holds `x` from `origin` on and zeros elsewhere. Whatever falls
/// outside is left out, and `origin` may be negative. The three have one rank.
Array embedded(const Array& x, const Shape& shape, const Shape& origin);

}  // namespace ambidex::ops
