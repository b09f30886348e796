// What the program asks of the drawing module, which it loads only to write a picture.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ambidex::cli {

struct FigureAxis {
  std::string title;
  double first = 0;  ///< At the left, or for a map at the top.
  double last = 1;
  bool is_whole = false;  ///< Whether it counts, and so has ticks at whole numbers only.
};

/// Cells that fill the axes evenly, row by row from the top. Those that are not finite are grey.
struct ColourMap {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<double> values = {};
  std::string title = {};
  bool hides_zeros = false;
};

/// A value that is not finite leaves a gap.
struct Curve {
  std::string name;
  std::vector<double> x = {};
  std::vector<double> y = {};
  bool is_joined = true;
};

/// It has either a map or curves, whose values give the range of `y`. All its strings are plain text.
struct Figure {
  std::string title;
  std::string caption;
  FigureAxis x;
  FigureAxis y;
  ColourMap map = {};
  std::vector<Curve> curves = {};
  bool is_logarithmic = false;  ///< In the values, all of which that are shown are then positive.
};

/// The module's one export. It sets `result` to the bytes of a PNG file, or else to the reason why not.
using DrawPng = bool (*)(const Figure& figure, std::string& result) noexcept;
inline constexpr const char* draw_png_symbol = "ambidex_draw_png_1";

}  // namespace ambidex::cli
