// A picture in memory, with Cairo for its shapes and Pango for its text.
#pragma once

#include <pango/pangocairo.h>

#include <memory>
#include <string>

namespace ambidex::cli {

struct Colour {
  double red, green, blue;
};

struct Box {
  double left, top, right, bottom;
};

struct Lettering {
  double size;
  /// Which point of the text lies at the given place, as shares of its width and height.
  double across = 0.5;
  double down = 0.5;
  bool is_bold = false;
  bool is_upright = false;
};

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

class Canvas {
 public:
  Canvas(int width, int height);

  cairo_t* cairo() const { return cairo_.get(); }
  void use(Colour colour) const { cairo_set_source_rgb(cairo(), colour.red, colour.green, colour.blue); }
  void line(double x0, double y0, double x1, double y1) const;
  void outline(const Box& box) const;
  /// Text that is wider than the picture loses its middle.
  void write(const std::string& text, double x, double y, const Lettering& lettering) const;
  double width_of(const std::string& text, double size) const;

  /// Throws std::runtime_error if anything could not be drawn.
  std::string png() const;

 private:
  void set_text(const std::string& text, const Lettering& lettering) const;

  Owned<cairo_surface_t> surface_;
  Owned<cairo_t> cairo_;
  std::unique_ptr<PangoLayout, void (*)(void*)> layout_;
};

}  // namespace ambidex::cli
