#include "io/text/writing.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "ambidex/interop.hpp"
#include "ambidex/manipulation.hpp"
#include "base/dtypes.hpp"
#include "base/shapes.hpp"
#include "base/text.hpp"

namespace ambidex::io {
namespace {

constexpr std::int64_t piece_elements = 1 << 15;
constexpr std::int64_t longest_real = 26;
constexpr std::int64_t longest_element = 2 * longest_real + 3;

char* put(char* out, std::string_view word) { return std::copy(word.begin(), word.end(), out); }

/// Whole values keep a ".0", which tells readers, ours among them, that a first row 0.0, 1.0, 2.0 is data.
char* put_real(char* out, double value) {
  if (std::isnan(value)) return put(out, "nan");
  char* end = std::to_chars(out, out + longest_real, value).ptr;
  const bool looks_whole =
      value == std::trunc(value) && std::all_of(out, end, [](char c) { return c != '.' && c <= '9'; });
  return looks_whole ? put(end, ".0") : end;
}

template <class T>
char* put_element(char* out, T value, const TextStyle& style) {
  if constexpr (std::is_integral_v<T>) {
    return std::to_chars(out, out + longest_real, value).ptr;
  } else if constexpr (std::is_floating_point_v<T>) {
    return put_real(out, value);
  } else {
    out = put_real(out, value.re);
    if (style.split_complex) return put_real(put(out, " "), value.im);
    if (std::isnan(value.im) || !std::signbit(value.im)) out = put(out, "+");
    return put(put_real(out, value.im), "j");
  }
}

template <class T>
char* put_elements(char* out, const Memory& matrix, std::int64_t begin, std::int64_t end,
                   const TextStyle& style) {
  std::int64_t row = begin / matrix.shape[1];
  std::int64_t column = begin % matrix.shape[1];
  std::int64_t left_in_line = style.per_line - begin % style.per_line;
  for (std::int64_t i = begin; i < end; ++i) {
    const T value = static_cast<const T*>(matrix.data)[row * matrix.strides[0] + column * matrix.strides[1]];
    out = put_element(out, value, style);
    *out++ = --left_in_line == 0 ? '\n' : style.separator;
    if (left_in_line == 0) left_in_line = style.per_line;
    if (++column == matrix.shape[1]) {
      column = 0;
      ++row;
    }
  }
  return out;
}

}  // namespace

Array as_matrix(const Destination& destination, const Array& array) {
  if (array.ndim() > 2) {
    destination.fail(text("text holds two dimensions at most, but the shape is {}. Save it as .npy",
                          to_string(array.shape())));
  }
  return array.ndim() == 2 ? array : reshape(array, {array.size(), 1});
}

void write_numbers(Destination& destination, const Array& matrix, const TextStyle& style) {
  const std::int64_t count = matrix.size();
  if (count == 0) return;
  const Memory memory = inspect(matrix, Device::cpu);
  destination.write_pieces(divide_up(count, piece_elements), [&](std::int64_t piece, std::string& bytes) {
    const std::int64_t begin = piece * piece_elements;
    const std::int64_t end = std::min(count, begin + piece_elements);
    bytes.resize(static_cast<std::size_t>((end - begin) * longest_element));
    const char* stop = visit_dtype(
        memory.dtype, [&]<class T>(T) { return put_elements<T>(bytes.data(), memory, begin, end, style); });
    bytes.resize(static_cast<std::size_t>(stop - bytes.data()));
  });
}

}  // namespace ambidex::io
