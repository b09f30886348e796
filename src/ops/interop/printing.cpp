// Arrays as text for people. Files use io/, which keeps every digit.
#include <algorithm>
#include <cmath>
#include <ostream>

#include "ambidex/interop.hpp"
#include "ambidex/manipulation.hpp"
#include "base/dtypes.hpp"
#include "base/shapes.hpp"
#include "base/text.hpp"
#include "ops/manipulation/views.hpp"

namespace ambidex {
namespace {

constexpr std::int64_t most_shown = 1000;
constexpr std::int64_t edge = 3;
// Both edges of six axes. An array with more shows only the first entry along its leading axes.
constexpr std::int64_t most_in_summary = 46'656;
constexpr std::size_t line_width = 79;

std::string format_real(double value, DType dtype) {
  if (std::isnan(value)) return "nan";
  // Eight digits, or fewer where they identify a float32.
  std::string digits =
      real_type(dtype) == DType::float32 ? text("{}", static_cast<float>(value)) : text("{:.8g}", value);
  return digits.find_first_not_of("-0123456789") == std::string::npos ? digits + "." : digits;
}

std::vector<std::string> format_elements(const Array& array) {
  std::vector<std::string> cells;
  const DType dtype = array.dtype();
  if (dtype == DType::boolean) {
    for (const bool value : array.to_vector<bool>()) cells.emplace_back(value ? "True" : "False");
  } else if (is_signed_integer(dtype)) {
    for (const std::int64_t value : array.to_vector<std::int64_t>()) cells.push_back(text("{}", value));
  } else if (is_unsigned_integer(dtype)) {
    for (const std::uint64_t value : array.to_vector<std::uint64_t>()) cells.push_back(text("{}", value));
  } else {
    for (const std::complex<double> value : array.to_vector<std::complex<double>>()) {
      cells.push_back(format_real(value.real(), dtype));
      if (!is_complex(dtype)) continue;
      const std::string imaginary = format_real(value.imag(), dtype);
      cells.back() += text("{}{}j", imaginary.starts_with('-') ? "" : "+", imaginary);
    }
  }
  return cells;
}

/// The elements that are shown.
struct Summary {
  Shape shape;
  AxisMask shortened = 0;  ///< The axes that show both edges, or only their first entry.
};

Summary summarise(const Shape& shape) {
  Summary summary = {shape};
  if (element_count(shape) <= most_shown) return summary;
  std::int64_t count = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    std::int64_t& shown = summary.shape[axis];
    shown = std::min(shown, 2 * edge);
    count *= shown;
    if (count > most_in_summary) shown = 1;
    if (shown < shape[axis]) summary.shortened |= axis_bit(axis);
  }
  return summary;
}

/// The summary's elements in row-major order. They are one strided view, in which an axis with two edges
/// becomes two axes, so that pending work is done for these elements alone.
Array summary_elements(const Array& array, const Summary& summary) {
  if (summary.shortened == 0) return array;
  return copy(ops::strided_view(array, [&](const engine::Layout& old) {
    engine::Layout layout = {{}, {}, old.offset};
    const auto add_axis = [&](std::int64_t extent, std::int64_t stride) {
      layout.shape.push_back(extent);
      layout.strides.push_back(stride);
    };
    for (std::size_t axis = 0; axis < old.shape.size(); ++axis) {
      if (summary.shape[axis] == 1) continue;
      const bool has_edges = has_axis(summary.shortened, axis);
      if (has_edges) add_axis(2, (old.shape[axis] - edge) * old.strides[axis]);
      add_axis(has_edges ? edge : old.shape[axis], old.strides[axis]);
    }
    return layout;
  }));
}

struct Printer {
  Shape shape;  ///< Of the elements that are shown.
  AxisMask shortened;
  std::vector<std::string> cells;
  std::size_t width = 0;
  std::size_t next_cell = 0;
  std::string out = {};

  void separate(std::size_t axis, std::size_t coming) {
    const std::size_t column = out.size() - (out.rfind('\n') + 1);
    if (axis + 1 == shape.size() && column + 1 + coming + shape.size() <= line_width) {
      out += ' ';
    } else {
      out.append(std::max<std::size_t>(shape.size() - axis - 1, 1), '\n').append(axis + 1, ' ');
    }
  }

  void print(std::size_t axis) {
    if (axis == shape.size()) {
      out.append(width - cells[next_cell].size(), ' ').append(cells[next_cell]);
      ++next_cell;
      return;
    }
    out += '[';
    for (std::int64_t i = 0; i < shape[axis]; ++i) {
      if (i > 0) separate(axis, width);
      print(axis + 1);
      if (i + 1 == std::min(edge, shape[axis]) && has_axis(shortened, axis)) {
        separate(axis, 3);
        out += "...";
      }
    }
    out += ']';
  }
};

}  // namespace

std::string to_string(const Array& array) {
  if (array.size() == 0) return "[]";
  const Summary summary = summarise(array.shape());
  Printer printer = {summary.shape, summary.shortened, format_elements(summary_elements(array, summary))};
  for (const std::string& cell : printer.cells) printer.width = std::max(printer.width, cell.size());
  printer.print(0);
  return printer.out;
}

std::ostream& operator<<(std::ostream& stream, const Array& array) { return stream << to_string(array); }

}  // namespace ambidex
