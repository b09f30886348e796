// The report's content, apart from how it is shown. All its strings are plain text.
#pragma once

#include <string>
#include <vector>

#include "results.hpp"

namespace bench {

struct Point {
  double x;
  double y;
  std::string label = {};  ///< Drawn beside the point.
  double spread = 0;       ///< A share of y, drawn as a bar to each side.
  bool is_aside = false;   ///< Drawn as a ring, which the line does not visit.
};

struct Series {
  std::string name;  ///< One without a name stays out of the legend.
  int colour;
  int dash;
  std::vector<Point> points = {};
  bool has_line = true;
  bool has_dots = true;
};

struct Axis {
  enum class Scale { linear, counts, powers_of_two, powers_of_ten, seconds };
  std::string title;
  Scale scale;
};

inline constexpr const char* size_title = "matrix order n";
inline constexpr const char* time_title = "time of one call";

struct Plot {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series = {};
  std::vector<Point> marks = {};   ///< Labelled vertical lines, at x.
  std::vector<Point> levels = {};  ///< Labelled horizontal lines, at y.
};

struct Table {
  std::vector<std::vector<std::string>> rows;  ///< The first is the heading.
  std::vector<double> bars = {};               ///< Positive amounts to draw beside the other rows, or none.
  bool is_detail = false;                      ///< Folded away on the page, and left out on the terminal.
};

struct Section {
  std::string title;
  std::vector<std::string> sentences = {};
  std::vector<Plot> plots = {};
  std::vector<Table> tables = {};
  std::vector<std::string> warnings = {};
  bool is_opening = false;  ///< Shown larger.
};

using Document = std::vector<Section>;

Document compose(const std::vector<Results>& machines);

/// The first section of that document.
Section summarise(const std::vector<Results>& machines);

/// For a terminal, without the plots.
std::string to_text(const Document& document);

/// One page that needs no other file and runs no script.
std::string to_html(const Document& document);

std::string to_svg(const Plot& plot);

/// The text with nothing left that HTML or SVG would act on.
std::string escaped(const std::string& text);

}  // namespace bench
