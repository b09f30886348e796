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

/// The ends of a point's bar, as multiples of its value.
std::array<double, 2> spread_factors(const Point& point) {
  const double factor = 1 + std::min(point.spread, 9.0);
  return {1 / factor, factor};
}

/// Maps an axis's values to pixels, over a range that holds every point with its spread, and two ticks or
/// more.
class Ruler {
 public:
  Ruler(const Plot& plot, bool is_x) : scale_((is_x ? plot.x : plot.y).scale), is_x_(is_x) {
    for (const Series& series : plot.series) {
      for (const Point& point : series.points) {
        for (const double factor : spread_factors(point)) cover(is_x ? point.x : point.y * factor);
      }
    }
    for (const Point& line : is_x ? plot.marks : plot.levels) cover(is_x ? line.x : line.y);
    if (low_ > high_) low_ = high_ = 0;
    const double rough = std::max(high_ - low_, 1.0) / most_ticks;
    step_ = is_linear() ? std::pow(10, std::floor(std::log10(rough))) : std::ceil(rough);
    for (const double factor : {2.0, 2.5, 2.0}) step_ *= step_ < rough ? factor : 1;
    if (scale_ == Scale::counts) step_ = std::max(step_, 1.0);
    const double margin = 0.03 * std::max(high_ - low_, step_);
    const double nearest = 1e-9 * step_;
    if (std::floor((high_ + nearest) / step_) <= std::ceil((low_ - nearest) / step_)) {
      low_ = std::floor(low_ / step_) * step_;
      high_ = std::max(std::ceil(high_ / step_) * step_, low_ + step_);
    }
    if (scale_ != Scale::linear) low_ -= margin;
    high_ += is_x ? margin : 2.5 * margin;  // A label may stand above the highest point.
  }

  bool can_show(double value) const { return std::isfinite(value) && (is_linear() || value > 0); }

  double pixel(double value) const {
    return std::lerp(is_x_ ? left_edge : bottom_edge, is_x_ ? right_edge : top_edge,
                     (warped(value) - low_) / (high_ - low_));
  }

  std::string name(double value) const { return scale_ == Scale::seconds ? duration(value) : rounded(value); }

  std::string grid() const {
    std::string svg;
    const double first = std::ceil(low_ / step_);
    for (int i = 0; i <= 2 * most_ticks && (first + i) * step_ <= high_; ++i) {
      const double tick = (first + i) * step_;
      const double value = is_linear() ? tick : std::pow(base(), tick);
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
  bool is_linear() const { return scale_ == Scale::linear || scale_ == Scale::counts; }
  void cover(double value) {
    if (!can_show(value)) return;
    low_ = std::min(low_, scale_ == Scale::linear ? 0 : warped(value));
    high_ = std::max(high_, warped(value));
  }
  double base() const { return scale_ == Scale::powers_of_two ? 2 : 10; }
  double warped(double value) const { return is_linear() ? value : std::log(value) / std::log(base()); }

  Scale scale_;
  bool is_x_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
  double step_ = 1;
};

std::string style_of(const Series& series) {
  return "c" + std::to_string(series.colour % colour_count) + " d" + std::to_string(series.dash);
}

std::string dot(Point at, const Series& series, const std::string& tip, bool is_ring = false) {
  return "<circle" + attribute("cx", at.x) + attribute("cy", at.y) +
         attribute("r", series.has_line ? 2.2 : 4) + " class=\"" + style_of(series) +
         (is_ring ? " ring" : "") + "\"><title>" + escaped(tip) + "</title></circle>";
}

std::string draw(const Series& series, const Ruler& x, const Ruler& y) {
  std::string path;
  std::string dots;
  bool above = false;
  for (const Point& point : series.points) {
    if (!x.can_show(point.x) || !y.can_show(point.y)) continue;
    const Point at = {x.pixel(point.x), y.pixel(point.y)};
    if (!point.is_aside)
      path += std::to_string(std::lround(at.x * 10)) + ',' + std::to_string(std::lround(at.y * 10)) + ' ';
    if (point.spread > 0 && !point.is_aside) {
      const auto [less, more] = spread_factors(point);
      dots += line({at.x, y.pixel(point.y * less)}, {at.x, y.pixel(point.y * more)},
                   "spread c" + std::to_string(series.colour % colour_count));
    }
    if (series.has_dots) dots += dot(at, series, x.name(point.x) + ": " + y.name(point.y), point.is_aside);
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
  body += "<rect" + attribute("x", left_edge) + attribute("y", top_edge) +
          attribute("width", right_edge - left_edge) + attribute("height", bottom_edge - top_edge) + "/>";
  for (const Point& level : plot.levels) {
    const double at = y.pixel(level.y);
    body += line({left_edge, at}, {right_edge, at}, "mark") +
            label(left_edge + 5, std::max(at - 5, top_edge + 12), level.label, "start");
  }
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
