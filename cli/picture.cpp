#include "picture.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <string_view>

namespace ambidex::cli {
namespace {

constexpr int shades = 254;
constexpr std::uint8_t ink = 254;
constexpr std::uint8_t paper = 255;

// In pixels. A small grid is magnified by a whole factor, to at most `usual_side`.
constexpr std::int64_t usual_side = 512;
constexpr std::int64_t margin = 16;
constexpr std::int64_t shortest_scale = 128;
constexpr std::int64_t scale_width = 20;
constexpr std::int64_t tick_length = 5;
constexpr std::int64_t dot = 3;
constexpr std::int64_t glyph_pitch = 4 * dot;
constexpr int ticks = 5;

// Five rows of three dots each, an octal digit to a row.
constexpr std::string_view glyph_characters = "0123456789.-+e";
constexpr std::array<unsigned, glyph_characters.size()> glyphs = {075557, 026227, 071747, 071317, 055711,
                                                                  074717, 074757, 071122, 075757, 075717,
                                                                  000002, 000700, 002720, 074647};

/// It grows lighter all the way, so that it reads in grey too.
std::array<Picture::Colour, 256> heat_palette() {
  constexpr std::array<Picture::Colour, 5> stops = {
      {{10, 10, 60}, {95, 25, 130}, {200, 55, 85}, {250, 150, 30}, {250, 245, 150}}};
  std::array<Picture::Colour, 256> palette = {};
  for (std::size_t i = 0; i < shades; ++i) {
    const double place = static_cast<double>(i * (stops.size() - 1)) / (shades - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    for (std::size_t part = 0; part < 3; ++part) {
      palette[i][part] = static_cast<std::uint8_t>(std::lround(
          std::lerp(stops[below][part], stops[below + 1][part], place - static_cast<double>(below))));
    }
  }
  palette[paper] = {255, 255, 255};
  return palette;
}

std::uint8_t shade_of(double fraction) {
  return static_cast<std::uint8_t>(std::lround(fraction * (shades - 1)));
}

/// From the top down, with enough digits to tell them apart.
std::vector<std::string> tick_labels(double lowest, double highest) {
  std::vector<std::string> labels(ticks);
  for (int digits = 4; digits <= 17; ++digits) {
    for (int i = 0; i < ticks; ++i) {
      std::ostringstream stream;
      stream.precision(digits);
      stream << std::lerp(highest, lowest, i / (ticks - 1.0));
      labels[static_cast<std::size_t>(i)] = stream.str();
    }
    if (lowest == highest || std::ranges::adjacent_find(labels) == labels.end()) break;
  }
  return labels;
}

struct Patch {
  std::int64_t left, top, width, height;
};

void paint(Picture& picture, const Patch& patch, std::uint8_t colour) {
  for (std::int64_t y = patch.top; y < patch.top + patch.height; ++y) {
    std::fill_n(picture.pixels.begin() + y * picture.width + patch.left, patch.width, colour);
  }
}

void letter(Picture& picture, std::int64_t left, std::int64_t top, const std::string& label) {
  for (const char character : label) {
    const unsigned glyph = glyphs.at(glyph_characters.find(character));
    for (int i = 0; i < 15; ++i) {
      if ((glyph >> (14 - i) & 1U) != 0)
        paint(picture, {left + i % 3 * dot, top + i / 3 * dot, dot, dot}, ink);
    }
    left += glyph_pitch;
  }
}

void draw_scale(Picture& picture, std::int64_t left, const std::vector<std::string>& labels) {
  const std::int64_t last = picture.height - 2 * margin - 1;
  for (std::int64_t y = 0; y <= last; ++y) {
    paint(picture, {left, margin + y, scale_width, 1},
          shade_of(1 - static_cast<double>(y) / static_cast<double>(last)));
  }
  for (int i = 0; i < ticks; ++i) {
    const std::int64_t y = margin + last * i / (ticks - 1);
    paint(picture, {left + scale_width, y, tick_length, 1}, ink);
    letter(picture, left + scale_width + 2 * tick_length, y - 5 * dot / 2,
           labels[static_cast<std::size_t>(i)]);
  }
}

}  // namespace

Picture draw_grid(const Array& grid) {
  if (grid.size() == 0)
    throw ShapeError("save: a grid of shape " + to_string(grid.shape()) + " has nothing to draw");
  const Array plane = grid.ndim() == 3 ? grid[grid.shape()[0] / 2] : grid;
  const std::int64_t rows = plane.shape()[0];
  const std::int64_t columns = plane.shape()[1];
  const std::vector<double> values = plane.to_vector<double>();
  const auto [lowest, highest] = std::ranges::minmax(values);
  const std::vector<std::string> labels = tick_labels(lowest, highest);
  const std::int64_t label_width = glyph_pitch * std::ssize(std::ranges::max(labels, {}, &std::string::size));

  const std::int64_t zoom = std::max<std::int64_t>(usual_side / std::max(rows, columns), 1);
  const std::int64_t scale_left = 2 * margin + columns * zoom;
  Picture picture = {scale_left + scale_width + 2 * tick_length + label_width + margin,
                     std::max(rows * zoom, shortest_scale) + 2 * margin,
                     heat_palette(),
                     {}};
  picture.pixels.assign(static_cast<std::size_t>(picture.width * picture.height), paper);
  const double half_range = highest / 2 - lowest / 2;  // The whole may overflow.
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    const double fraction =
        half_range > 0 ? (values[static_cast<std::size_t>(i)] / 2 - lowest / 2) / half_range : 0.5;
    paint(picture, {margin + i % columns * zoom, margin + i / columns * zoom, zoom, zoom},
          shade_of(fraction));
  }
  draw_scale(picture, scale_left, labels);
  return picture;
}

}  // namespace ambidex::cli
