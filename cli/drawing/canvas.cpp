#include "canvas.hpp"

#include <numbers>
#include <stdexcept>

namespace ambidex::cli {

Canvas::Canvas(int width, int height)
    : surface_(cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height), cairo_surface_destroy),
      cairo_(cairo_create(surface_.get()), cairo_destroy),
      layout_(pango_cairo_create_layout(cairo()), g_object_unref) {
  // Coloured fringes suit one screen, and a picture is shown on many.
  const Owned<cairo_font_options_t> options(cairo_font_options_create(), cairo_font_options_destroy);
  cairo_font_options_set_antialias(options.get(), CAIRO_ANTIALIAS_GRAY);
  pango_cairo_context_set_font_options(pango_layout_get_context(layout_.get()), options.get());
  pango_layout_set_width(layout_.get(), width * 19 / 20 * PANGO_SCALE);
  pango_layout_set_ellipsize(layout_.get(), PANGO_ELLIPSIZE_MIDDLE);
  pango_layout_set_single_paragraph_mode(layout_.get(), TRUE);
  use({1, 1, 1});
  cairo_paint(cairo());
}

void Canvas::line(double x0, double y0, double x1, double y1) const {
  cairo_move_to(cairo(), x0, y0);
  cairo_line_to(cairo(), x1, y1);
  cairo_stroke(cairo());
}

void Canvas::outline(const Box& box) const {
  cairo_rectangle(cairo(), box.left - 1, box.top - 1, box.right - box.left + 2, box.bottom - box.top + 2);
  cairo_stroke(cairo());
}

void Canvas::set_text(const std::string& text, const Lettering& lettering) const {
  const Owned<PangoFontDescription> font(
      pango_font_description_from_string(lettering.is_bold ? "sans-serif bold" : "sans-serif"),
      pango_font_description_free);
  pango_font_description_set_absolute_size(font.get(), lettering.size * PANGO_SCALE);
  pango_layout_set_font_description(layout_.get(), font.get());
  const std::unique_ptr<char, void (*)(void*)> valid(g_utf8_make_valid(text.c_str(), -1), g_free);
  pango_layout_set_text(layout_.get(), valid.get(), -1);
}

void Canvas::write(const std::string& text, double x, double y, const Lettering& lettering) const {
  set_text(text, lettering);
  PangoRectangle extent;
  pango_layout_get_pixel_extents(layout_.get(), nullptr, &extent);
  cairo_save(cairo());
  cairo_translate(cairo(), x, y);
  if (lettering.is_upright) cairo_rotate(cairo(), -std::numbers::pi / 2);
  cairo_move_to(cairo(), -extent.x - lettering.across * extent.width, -lettering.down * extent.height);
  pango_cairo_show_layout(cairo(), layout_.get());
  cairo_new_path(cairo());
  cairo_restore(cairo());
}

double Canvas::width_of(const std::string& text, double size) const {
  set_text(text, {size});
  int width = 0;
  pango_layout_get_pixel_size(layout_.get(), &width, nullptr);
  return width;
}

std::string Canvas::png() const {
  const auto append = [](void* bytes, const unsigned char* data, unsigned size) {
    try {
      static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(data), size);
      return CAIRO_STATUS_SUCCESS;
    } catch (const std::bad_alloc&) {
      return CAIRO_STATUS_NO_MEMORY;
    }
  };
  std::string bytes;
  cairo_status_t status = cairo_status(cairo());
  if (status == CAIRO_STATUS_SUCCESS)
    status = cairo_surface_write_to_png_stream(surface_.get(), append, &bytes);
  if (status != CAIRO_STATUS_SUCCESS) throw std::runtime_error(cairo_status_to_string(status));
  return bytes;
}

}  // namespace ambidex::cli
