// Distances between points.
#pragma once

#include "ambidex/array.hpp"

namespace ambidex {

/// The Minkowski distance between each pair of rows of a real matrix, as a vector in the order (0, 1), (0,
/// 2), …, (1, 2), …. `order` is positive: 1 is the city-block distance, 2 the Euclidean one, and Inf the
/// largest difference. Differences are taken directly, so points that lie close together lose no digits.
///
/// With `skip_nan`, coordinates whose difference is NaN are left out, and a sum is scaled up to their full
/// number. A pair with no coordinate left has the distance NaN.
Array pdist(const Array& points, double order = 2, bool skip_nan = false);

}  // namespace ambidex
