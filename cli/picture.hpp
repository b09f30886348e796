// A grid's values as colours, beside a labelled scale.
#pragma once

#include "ambidex/array.hpp"
#include "png.hpp"

namespace ambidex::cli {

/// Draws a matrix of finite values, or the middle plane of a 3-D grid, with its first row at the top.
Picture draw_grid(const Array& grid);

}  // namespace ambidex::cli
