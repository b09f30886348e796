// Arrays as text for people. Files use io/, which keeps every digit.
#include <algorithm>
#include <cmath>
#include <ostream>

#include "ambidex/creation.hpp"
#include "ambidex/manipulation.hpp"
#include "base/dtypes.hpp"
#include "base/shapes.hpp"
#include "base/text.hpp"

namespace ambidex {
namespace {

constexpr std::int64_t most_shown = 1000;
constexpr std::int64_t edge = 3;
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
      if (i == edge && has_axis(shortened, axis)) {
        separate(axis, 3);
        out += "...";
      }
      if (i > 0) separate(axis, width);
      print(axis + 1);
    }
    out += ']';
  }
};

}  // namespace

std::string to_string(const Array& array) {
  if (array.size() == 0) return "[]";
  AxisMask shortened = 0;
  std::vector<Index> picks;
  for (std::size_t axis = 0; array.size() > most_shown && axis < array.shape().size(); ++axis) {
    const std::int64_t extent = array.shape()[axis];
    std::vector<std::int64_t> places;
    for (std::int64_t i = 0; i < std::min(extent, 2 * edge); ++i)
      places.push_back(i < edge || extent <= 2 * edge ? i : i - 2 * edge);
    if (extent > 2 * edge) shortened |= axis_bit(axis);
    picks.emplace_back(asarray(places, joined({static_cast<std::int64_t>(places.size())},
                                              Shape::filled(array.shape().size() - axis - 1, 1))));
  }
  const Array shown = shortened != 0 ? array.get(picks) : array;
  Printer printer = {shown.shape(), shortened, format_elements(shown)};
  for (const std::string& cell : printer.cells) printer.width = std::max(printer.width, cell.size());
  printer.print(0);
  return printer.out;
}

std::ostream& operator<<(std::ostream& stream, const Array& array) { return stream << to_string(array); }

}  // namespace ambidex
