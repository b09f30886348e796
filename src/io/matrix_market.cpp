// Matrix Market files. The array form lists values column by column, so it is parsed straight into the
// transpose. The coordinate form is parsed a batch of pieces at a time and then added up in the file's order,
// so that repeated entries give the same sum on any number of threads. Of a symmetric matrix, only what the
// file holds is placed at first, and a last sweep mirrors it.
#include <algorithm>
#include <array>
#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/manipulation.hpp"
#include "base/dtypes.hpp"
#include "base/shapes.hpp"
#include "base/text.hpp"
#include "cpu/runtime/threads.hpp"
#include "io/access/limits.hpp"
#include "io/formats.hpp"
#include "io/matrix_market_entries.hpp"
#include "io/text/writing.hpp"

namespace ambidex::io {
namespace {

using Complex = std::complex<double>;

/// `data` is the transpose, so each of the file's columns is a run of memory.
template <class T>
void place_columns(Source& source, const MarketHeader& header, const Survey& entries, T* data) {
  parse_pieces(source, entries.pieces, [&](std::size_t i, Lines& lines) {
    const Piece& piece = entries.pieces[i];
    std::int64_t column = 0;
    std::int64_t row = piece.first_record + header.first_row(0);
    if (header.symmetry == Symmetry::general && piece.records > 0) {
      column = row / header.rows;
      row %= header.rows;
    }
    for_each_entry(source, piece, lines, [&](Fields& fields) {
      while (row >= header.rows) row += header.first_row(++column) - header.rows;
      data[column * header.rows + row++] = fields.value<T>();
    });
  });
}

template <class T>
void add_to(const Source& source, T& sum, T value) {
  if constexpr (std::is_integral_v<T>) {
    if (__builtin_add_overflow(sum, value, &sum))
      source.fail(text("its repeated entries add up beyond the range of {}", to_string(dtype_of<T>)));
  } else {
    sum = sum == T(0) ? value : sum + value;  // Keeps the sign of a zero.
  }
}

template <class T>
void place_coordinates(Source& source, const MarketHeader& header, const Survey& entries, T* data) {
  struct Entry {
    std::int64_t offset;
    T value;
  };
  constexpr std::size_t prefetch_distance = 16;
  const auto batch_size = std::min(4 * static_cast<std::size_t>(cpu::thread_count()), std::size_t{32});
  // Each thread reads every entry and adds those in its own band, which stops paying at a few threads.
  const std::int64_t bands = std::min(cpu::thread_count(), 4);
  const std::int64_t band_size = divide_up(header.rows * header.columns, bands);
  std::vector<std::vector<Entry>> parsed(batch_size);

  for (std::span<const Piece> rest = entries.pieces; !rest.empty();) {
    const std::span<const Piece> batch = rest.first(std::min(batch_size, rest.size()));
    rest = rest.subspan(batch.size());
    parse_pieces(source, batch, [&](std::size_t i, Lines& lines) {
      parsed[i].resize(static_cast<std::size_t>(batch[i].records));
      Entry* next = parsed[i].data();
      for_each_entry(source, batch[i], lines, [&](Fields& fields) {
        const std::int64_t row = fields.index(header.rows, "row");
        const std::int64_t column = header.is_vector ? 0 : fields.index(header.columns, "column");
        *next++ = {row * header.columns + column, header.is_pattern ? T(1) : fields.value<T>()};
      });
    });
    cpu::parallel_for(bands, [&](std::int64_t band) {
      const auto is_mine = [begin = band * band_size, band_size](const Entry& entry) {
        return static_cast<std::uint64_t>(entry.offset - begin) < static_cast<std::uint64_t>(band_size);
      };
      for (const std::vector<Entry>& list : std::span(parsed).first(batch.size())) {
        for (std::size_t i = 0; i < list.size(); ++i) {
          if (i + prefetch_distance < list.size())
            __builtin_prefetch(data + list[i + prefetch_distance].offset);
          if (is_mine(list[i])) add_to(source, data[list[i].offset], list[i].value);
        }
      }
    });
  }
}

template <class T>
T mirror_image(const Source& source, Symmetry symmetry, T value) {
  if constexpr (std::same_as<T, Complex>) {
    if (symmetry == Symmetry::hermitian) return std::conj(value);
  }
  if (symmetry != Symmetry::skew) return value;
  if constexpr (std::is_integral_v<T>) {
    if (T negated = 0; __builtin_sub_overflow(T(0), value, &negated))
      source.fail(
          text("it is skew-symmetric, but {} cannot hold the negative of {}", to_string(dtype_of<T>), value));
  }
  return -value;
}

template <class T>
void mirror(const Source& source, const MarketHeader& header, T* data) {
  constexpr std::int64_t tile = 32;
  const std::int64_t n = header.rows;
  cpu::parallel_ranges(n, tile, [&](std::int64_t top, std::int64_t bottom) {
    for (std::int64_t left = 0; left < bottom; left += tile) {
      for (std::int64_t i = top; i < bottom; ++i) {
        for (std::int64_t j = left; j < std::min(left + tile, i); ++j) {
          T& lower = data[i * n + j];
          T& upper = data[j * n + i];
          if (lower != T(0) && upper != T(0)) refuse_both_triangles(source, i, j);
          if (lower != T(0)) {
            upper = mirror_image(source, header.symmetry, lower);
          } else if (upper != T(0)) {
            lower = mirror_image(source, header.symmetry, upper);
          }
        }
      }
    }
  });
}

template <class T>
Array read_entries(Source& source, const MarketHeader& header, const Survey& entries) {
  const Shape stored =
      header.is_coordinate ? Shape{header.rows, header.columns} : Shape{header.columns, header.rows};
  source.progress().begin(entries.bytes);
  const Array array = generate(stored, dtype_of<T>, [&](void* memory) {
    T* data = static_cast<T*>(memory);
    if (header.is_coordinate || header.symmetry != Symmetry::general) {
      cpu::parallel_ranges(
          header.rows * header.columns, piece_bytes,
          [&](std::int64_t begin, std::int64_t end) { std::fill(data + begin, data + end, T(0)); });
    }
    if (header.is_coordinate) {
      place_coordinates(source, header, entries, data);
    } else {
      place_columns(source, header, entries, data);
    }
    if (header.symmetry != Symmetry::general) mirror(source, header, data);
  });
  if (header.is_vector) return reshape(array, {header.rows});
  return header.is_coordinate ? array : transpose(array);
}

}  // namespace

Contents read_matrix_market(Source& source) {
  const MarketHeader header = read_market_header(source);
  const bool wants_floating = is_floating(source.options().dtype.value_or(header.dtype));
  const DType dtype = is_integer(header.dtype) && wants_floating ? DType::float64 : header.dtype;
  const bool is_sparse = header.is_coordinate && keeps_sparse(source, {header.rows, header.columns}, dtype);
  if (!header.is_coordinate) require_room(source, {header.rows, header.columns}, dtype);

  const Survey entries = survey(source, header.entries_start, [](Lines& lines) {
    std::int64_t count = 0;
    for (std::string_view line; lines.next(line);) count += is_market_record(line) ? 1 : 0;
    return count;
  });
  if (entries.records != header.entry_count()) {
    source.fail_at(header.entries_start.line - 1, 0,
                   text("the file declares {} entries, but holds {}", header.entry_count(), entries.records));
  }
  if (is_sparse) return read_market_sparse(source, header, entries);
  switch (dtype) {
    case DType::int64: return read_entries<std::int64_t>(source, header, entries);
    case DType::uint64: return read_entries<std::uint64_t>(source, header, entries);
    case DType::complex128: return read_entries<Complex>(source, header, entries);
    default: return read_entries<double>(source, header, entries);
  }
}

void write_matrix_market(Destination& destination, const Array& array) {
  const Array matrix = as_matrix(destination, array);
  destination.write(market_header_for(matrix));
  write_numbers(destination, transpose(matrix), {.per_line = 1, .separator = ' ', .split_complex = true});
}

}  // namespace ambidex::io
