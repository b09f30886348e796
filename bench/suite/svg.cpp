// A plot as inline SVG. Its colours come from the page's style, by class.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "document.hpp"
#include "findings.hpp"

namespace bench {
namespace {

using Scale = Axis::Scale;

constexpr double plot_width = 520;
constexpr double left_edge = 66;
constexpr double right_edge = 502;
constexpr double top_edge = 32;
constexpr double bottom_edge = 262;
constexpr double legend_top = 318;
constexpr double line_height = 17;
constexpr double letter_width = 6.6;
constexpr int colour_count = 6;
constexpr double most_ticks = 10;

std::string attribute(const char* name, double value) {
  const std::string digits = std::to_string(std::round(value * 10) / 10);
  return ' ' + std::string(name) + "=\"" + digits.substr(0, digits.find('.') + 2) + '"';
}

std::string label(double x, double y, const std::string& text, const std::string& classes) {
  return "<text" + attribute("x", x) + attribute("y", y) + " class=\"" + classes + "\">" + escaped(text) +
         "</text>";
}

std::string line(Point from, Point to, const std::string& classes) {
  return "<line" + attribute("x1", from.x) + attribute("y1", from.y) + attribute("x2", to.x) +
         attribute("y2", to.y) + " class=\"" + classes + "\"/>";
}

/// Maps an axis's values to pixels, over a range that is widened to whole ticks.
class Ruler {
 public:
  Ruler(const Plot& plot, bool is_x) : scale_((is_x ? plot.x : plot.y).scale), is_x_(is_x) {
    for (const Series& series : plot.series) {
      for (const Point& point : series.points) {
        const double value = is_x ? point.x : point.y;
        if (!can_show(value)) continue;
        low_ = std::min(low_, scale_ == Scale::linear ? 0 : warped(value));
        high_ = std::max(high_, warped(value));
      }
    }
    if (low_ > high_) low_ = high_ = 0;
    const double rough = std::max(high_ - low_, 1.0) / most_ticks;
    step_ = scale_ == Scale::linear ? std::pow(10, std::floor(std::log10(rough))) : std::ceil(rough);
    for (const double factor : {2.0, 2.5, 2.0}) step_ *= step_ < rough ? factor : 1;
    // A point just beyond a tick, such as 15 beside 16, is not worth another.
    constexpr double slack = 0.1;
    low_ = std::floor(low_ / step_ + (is_x ? slack : 0)) * step_;
    high_ = std::max(std::ceil(high_ / step_ - (is_x ? slack : 0)) * step_, low_ + step_);
  }

  bool can_show(double value) const { return std::isfinite(value) && (scale_ == Scale::linear || value > 0); }

  double pixel(double value) const {
    return std::lerp(is_x_ ? left_edge : bottom_edge, is_x_ ? right_edge : top_edge,
                     (warped(value) - low_) / (high_ - low_));
  }

  std::string name(double value) const { return scale_ == Scale::seconds ? duration(value) : rounded(value); }

  std::string grid() const {
    std::string svg;
    for (int i = 0; low_ + (i - 0.5) * step_ < high_; ++i) {
      const double tick = low_ + i * step_;
      const double value = scale_ == Scale::linear ? tick : std::pow(base(), tick);
      const double at = pixel(value);
      const std::string text = scale_ == Scale::powers_of_two && value >= 1 && value < 1e9
                                   ? std::to_string(std::lround(value))
                                   : name(value);
      svg +=
          is_x_
              ? line({at, top_edge}, {at, bottom_edge}, "grid") + label(at, bottom_edge + 16, text, "middle")
              : line({left_edge, at}, {right_edge, at}, "grid") + label(left_edge - 6, at + 4, text, "end");
    }
    return svg;
  }

 private:
  double base() const { return scale_ == Scale::powers_of_two ? 2 : 10; }
  double warped(double value) const {
    return scale_ == Scale::linear ? value : std::log(value) / std::log(base());
  }

  Scale scale_;
  bool is_x_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
  double step_ = 1;
};

std::string style_of(const Series& series) {
  return "c" + std::to_string(series.colour % colour_count) + " d" + std::to_string(series.dash);
}

std::string dot(Point at, const Series& series, const std::string& tip) {
  return "<circle" + attribute("cx", at.x) + attribute("cy", at.y) +
         attribute("r", series.has_line ? 2.2 : 4) + " class=\"" + style_of(series) + "\"><title>" +
         escaped(tip) + "</title></circle>";
}

std::string draw(const Series& series, const Ruler& x, const Ruler& y) {
  std::string path;
  std::string dots;
  bool above = false;
  for (const Point& point : series.points) {
    if (!x.can_show(point.x) || !y.can_show(point.y)) continue;
    const Point at = {x.pixel(point.x), y.pixel(point.y)};
    path += std::to_string(std::lround(at.x * 10)) + ',' + std::to_string(std::lround(at.y * 10)) + ' ';
    if (series.has_dots) dots += dot(at, series, x.name(point.x) + ": " + y.name(point.y));
    // Neighbours take turns, so that their labels do not collide.
    above = !above;
    if (!point.label.empty())
      dots += label(at.x + (above ? -6 : 7), at.y + (above ? -6 : 11), point.label, above ? "end" : "start");
  }
  if (!series.has_line) return dots;
  return R"svg(<polyline transform="scale(0.1)" points=")svg" + path + "\" class=\"" + style_of(series) +
         "\"/>" + dots;
}

/// Moves `next` past the entries.
std::string legend(const Plot& plot, Point& next) {
  std::string svg;
  for (const Series& series : plot.series) {
    if (series.name.empty()) continue;
    const double width = 44 + letter_width * static_cast<double>(series.name.size());
    if (next.x > left_edge && next.x + width > plot_width) next = {left_edge, next.y + line_height};
    svg += series.has_line ? line({next.x, next.y - 4}, {next.x + 24, next.y - 4}, style_of(series))
                           : dot({next.x + 18, next.y - 4}, series, series.name);
    svg += label(next.x + 29, next.y, series.name, "start");
    next.x += width;
  }
  return svg;
}

}  // namespace

std::string to_svg(const Plot& plot) {
  const Ruler x(plot, true);
  const Ruler y(plot, false);
  std::string body = x.grid() + y.grid() + label(left_edge, 18, plot.title, "heading") +
                     label((left_edge + right_edge) / 2, bottom_edge + 34, plot.x.title, "middle") +
                     label(-(top_edge + bottom_edge) / 2, 12, plot.y.title, "middle upright");
  double height = top_edge;
  for (const Point& mark : plot.marks) {
    const double at = x.pixel(mark.x);
    const bool on_left = at < plot_width / 2;
    body += line({at, top_edge}, {at, bottom_edge}, "mark") +
            label(at + (on_left ? 5 : -5), height += 14, mark.label, on_left ? "start" : "end");
  }
  for (const Series& series : plot.series) body += draw(series, x, y);
  Point next = {left_edge, legend_top};
  body += legend(plot, next);
  return R"(<svg role="img" viewBox="0 0 )" + rounded(plot_width) + ' ' +
         std::to_string(std::lround(next.y) + 10) + "\" aria-label=\"" + escaped(plot.title) + "\">" + body +
         "</svg>\n";
}

}  // namespace bench
