// Laying out and drawing a figure. Lengths are in pixels.
#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "canvas.hpp"
#include "figure.hpp"
#include "scale.hpp"

namespace ambidex::cli {
namespace {

constexpr int picture_width = 1600;
constexpr int picture_height = 1200;
constexpr double label_size = 30;
constexpr double title_size = 34;
constexpr double tick_length = 10;
constexpr double gap = 16;
constexpr double border = 40;
constexpr double bar_width = 36;
constexpr double tick_pitch = 100;
constexpr Box drawing_area = {border, 170, picture_width - border, picture_height - 140};
constexpr Colour ink = {0.1, 0.12, 0.16};
constexpr Colour grey = {0.7, 0.7, 0.7};
constexpr std::array<Colour, 2> curve_colours = {{{0.04, 0.41, 0.78}, {0.82, 0.37, 0.04}}};

/// It grows lighter all the way, so that it reads in grey too. Beside white zeros it ends before the palest.
Colour shade(double share, const ColourMap& map) {
  constexpr std::array<Colour, 5> stops = {
      {{0.04, 0.04, 0.24}, {0.37, 0.1, 0.51}, {0.78, 0.22, 0.33}, {0.98, 0.59, 0.12}, {0.98, 0.96, 0.59}}};
  const double place = std::clamp(share, 0.0, 1.0) * (map.hides_zeros ? 3 : 4);
  const auto below = static_cast<std::size_t>(std::min(place, 3.0));
  const auto part = [&](double Colour::*of) {
    return std::lerp(stops[below].*of, stops[below + 1].*of, place - static_cast<double>(below));
  };
  return {part(&Colour::red), part(&Colour::green), part(&Colour::blue)};
}

Scale scale_of(const FigureAxis& axis) {
  return {axis.first, axis.last, axis.is_whole ? Scale::Kind::whole : Scale::Kind::linear};
}

Scale value_scale(const Figure& figure) {
  double lowest = INFINITY;
  double highest = -lowest;
  const auto cover = [&](const std::vector<double>& values) {
    for (const double value : values) {
      if (!std::isfinite(value) || (value == 0 && figure.map.hides_zeros)) continue;
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    }
  };
  cover(figure.map.values);
  for (const Curve& curve : figure.curves) cover(curve.y);
  if (lowest > highest) return {0, 0, Scale::Kind::linear};
  return {lowest, highest, figure.is_logarithmic ? Scale::Kind::logarithmic : Scale::Kind::linear,
          figure.curves.empty() ? 0 : 0.05};
}

class Plotter {
 public:
  explicit Plotter(const Figure& figure) : figure_(figure), values_(value_scale(figure)) {}

  std::string draw() {
    canvas_.use(ink);
    canvas_.write(figure_.title, picture_width / 2.0, 60, {.size = 44, .is_bold = true});
    canvas_.write(figure_.caption, picture_width / 2.0, 118, {28});
    figure_.curves.empty() ? draw_map() : draw_curves();
    return canvas_.png();
  }

 private:
  /// The room that a vertical axis takes beside its box.
  double room_for(const std::vector<Tick>& ticks) const {
    double widest = 0;
    for (const Tick& tick : ticks) widest = std::max(widest, canvas_.width_of(tick.label, label_size));
    return std::ceil(tick_length + widest + 2 * gap + title_size);
  }

  /// The axis runs from `start` to `end`. `side` is -1 for labels at its left, and 1 at its right.
  void draw_vertical_axis(double x, double start, double end, double side, const std::vector<Tick>& ticks,
                          const std::string& title) const {
    canvas_.use(ink);
    for (const Tick& tick : ticks) {
      const double y = std::round(std::lerp(start, end, tick.share));
      canvas_.line(x, y, x + side * tick_length, y);
      canvas_.write(tick.label, x + side * (tick_length + gap / 2), y, {label_size, side < 0 ? 1.0 : 0.0});
    }
    canvas_.write(title, x + side * (room_for(ticks) - title_size / 2), (start + end) / 2,
                  {.size = title_size, .is_upright = true});
  }

  void draw_frame(const Box& box) const {
    const Scale scale = scale_of(figure_.x);
    canvas_.use(ink);
    canvas_.outline(box);
    for (const Tick& tick :
         scale.ticks((box.right - box.left) / std::max(room_for(scale.ticks(8)), tick_pitch))) {
      const double x = std::round(std::lerp(box.left, box.right, tick.share));
      canvas_.line(x, box.bottom, x, box.bottom + tick_length);
      canvas_.write(tick.label, x, box.bottom + tick_length + gap / 4, {label_size, 0.5, 0});
    }
    canvas_.write(figure_.x.title, (box.left + box.right) / 2, box.bottom + 85, {title_size});
  }

  void paint_cells(const Box& box) const {
    const ColourMap& map = figure_.map;
    const Owned<cairo_surface_t> cells(
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(map.columns),
                                   static_cast<int>(map.rows)),
        cairo_surface_destroy);
    auto* pixels = reinterpret_cast<std::uint32_t*>(cairo_image_surface_get_data(cells.get()));
    if (pixels == nullptr) throw std::bad_alloc();
    const auto byte = [](double part) { return static_cast<std::uint32_t>(std::lround(255 * part)); };
    for (const double value : map.values) {
      const Colour colour = !std::isfinite(value)           ? grey
                            : value == 0 && map.hides_zeros ? Colour{1, 1, 1}
                                                            : shade(values_.share(value), map);
      *pixels++ = byte(colour.red) << 16 | byte(colour.green) << 8 | byte(colour.blue);
    }
    cairo_surface_mark_dirty(cells.get());
    cairo_t* cairo = canvas_.cairo();
    cairo_save(cairo);
    cairo_rectangle(cairo, box.left, box.top, box.right - box.left, box.bottom - box.top);
    cairo_translate(cairo, box.left, box.top);
    cairo_scale(cairo, (box.right - box.left) / static_cast<double>(map.columns),
                (box.bottom - box.top) / static_cast<double>(map.rows));
    cairo_set_source_surface(cairo, cells.get(), 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cairo), CAIRO_FILTER_NEAREST);
    cairo_pattern_set_extend(cairo_get_source(cairo), CAIRO_EXTEND_PAD);
    cairo_fill(cairo);
    cairo_restore(cairo);
  }

  /// The map keeps its proportions unless they are extreme.
  void draw_map() const {
    const Scale rows = scale_of(figure_.y);
    const double left_room = room_for(rows.ticks(9));
    const double right_room = border + bar_width + room_for(values_.ticks(9));
    const double widest = drawing_area.right - drawing_area.left - left_room - right_room;
    const double aspect =
        std::clamp((figure_.x.last - figure_.x.first) / (figure_.y.last - figure_.y.first), 0.5, 3.0);
    const double height = std::round(std::min(drawing_area.bottom - drawing_area.top, widest / aspect));
    const double width = std::round(height * aspect);
    const double left = std::round(drawing_area.left + left_room + (widest - width) / 2);
    const double top = std::round((drawing_area.top + drawing_area.bottom - height) / 2);
    const Box box = {left, top, left + width, top + height};
    paint_cells(box);
    draw_frame(box);
    draw_vertical_axis(box.left, box.top, box.bottom, -1, rows.ticks(height / tick_pitch), figure_.y.title);

    const Box bar = {box.right + border, box.top, box.right + border + bar_width, box.bottom};
    for (int y = 0; y < static_cast<int>(height); ++y) {
      canvas_.use(shade(y / (height - 1), figure_.map));
      cairo_rectangle(canvas_.cairo(), bar.left, bar.bottom - y - 1, bar_width, 1);
      cairo_fill(canvas_.cairo());
    }
    draw_vertical_axis(bar.right, bar.bottom, bar.top, 1, values_.ticks(height / tick_pitch),
                       figure_.map.title);
    canvas_.outline(bar);
  }

  void draw_curve(const Curve& curve, const Box& box) const {
    constexpr std::size_t most_marked_points = 100;
    cairo_t* cairo = canvas_.cairo();
    const Scale across = scale_of(figure_.x);
    const std::size_t count = curve.y.size();
    const auto place = [&](std::size_t i) {
      return std::pair(std::lerp(box.left, box.right, across.share(curve.x[i])),
                       std::lerp(box.bottom, box.top, values_.share(curve.y[i])));
    };
    const auto is_shown = [&](std::size_t i) { return i < count && std::isfinite(curve.y[i]); };
    for (std::size_t i = 0; i < count; ++i) {
      if (!is_shown(i)) continue;
      const auto [x, y] = place(i);
      if (curve.is_joined && is_shown(i + 1)) canvas_.line(x, y, place(i + 1).first, place(i + 1).second);
      if (curve.is_joined && count > most_marked_points && (is_shown(i - 1) || is_shown(i + 1))) continue;
      cairo_arc(cairo, x, y, 6, 0, 2 * M_PI);
      cairo_fill(cairo);
    }
  }

  void draw_curves() const {
    const std::vector<Tick> ticks = values_.ticks(9);
    const Box box = {drawing_area.left + room_for(ticks), drawing_area.top, drawing_area.right - border,
                     drawing_area.bottom};
    canvas_.use({0.88, 0.89, 0.91});
    for (const Tick& tick : ticks) {
      const double y = std::round(std::lerp(box.bottom, box.top, tick.share));
      canvas_.line(box.left, y, box.right, y);
    }
    draw_frame(box);
    draw_vertical_axis(box.left, box.bottom, box.top, -1, ticks, figure_.y.title);
    cairo_set_line_width(canvas_.cairo(), 3);
    cairo_set_line_cap(canvas_.cairo(), CAIRO_LINE_CAP_ROUND);
    double legend_right = box.right;
    for (std::size_t i = figure_.curves.size(); i-- > 0;) {
      const Curve& curve = figure_.curves[i];
      canvas_.use(curve_colours[i % curve_colours.size()]);
      draw_curve(curve, box);
      canvas_.write(curve.name, legend_right, box.bottom + 85, {label_size, 1});
      legend_right -= canvas_.width_of(curve.name, label_size) + border;
    }
  }

  const Figure& figure_;
  Scale values_;
  Canvas canvas_{picture_width, picture_height};
};

}  // namespace

extern "C" [[gnu::visibility("default")]] bool ambidex_draw_png_1(const Figure& figure,
                                                                  std::string& result) noexcept {
  try {
    result = Plotter(figure).draw();
    return true;
  } catch (const std::exception& error) {
    result = error.what();
    return false;
  }
}

}  // namespace ambidex::cli
