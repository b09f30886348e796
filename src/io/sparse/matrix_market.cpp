// Sparse matrices in Matrix Market's coordinate form.
#include <charconv>

#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/shapes.hpp"
#include "io/access/limits.hpp"
#include "io/formats.hpp"
#include "io/matrix_market_entries.hpp"
#include "ops/operands.hpp"
#include "ops/sparse/matrix/storage.hpp"

namespace ambidex::io {
namespace {

/// The entries that the file lists, without any mirror images.
sparse::CsrArray read_listed(Source& source, const MarketHeader& header, const Survey& entries, DType dtype) {
  const Shape shape = {header.rows, header.columns};
  const ops::HostElements rows("load", {entries.records}, ops::index_type(shape, 0));
  const ops::HostElements columns("load", {entries.records}, ops::index_type(shape, 0));
  const ops::HostElements values("load", {entries.records}, dtype);
  const std::int64_t parts = is_complex(dtype) ? 2 : 1;
  source.progress().begin(entries.bytes);
  parse_pieces(
      source, entries.pieces,
      [&, row_of = ops::Indices(rows), column_of = ops::Indices(columns)](std::size_t i, Lines& lines) {
        std::int64_t entry = entries.pieces[i].first_record;
        for_each_entry(source, entries.pieces[i], lines, [&](Fields& fields) {
          row_of.set(entry, fields.index(header.rows, "row"));
          column_of.set(entry, header.is_vector ? 0 : fields.index(header.columns, "column"));
          for (std::int64_t part = 0; part < parts; ++part)
            values.data<double>()[entry * parts + part] = header.is_pattern ? 1 : fields.value<double>();
          ++entry;
        });
      });
  return sparse::from_coordinates(values.array(), rows.array(), columns.array(), shape);
}

sparse::CsrArray with_mirror_images(const Source& source, Symmetry symmetry, const sparse::CsrArray& listed) {
  const Array rows = listed.row_indices();
  const Array columns = listed.indices();
  Array is_mirrored = rows != columns;
  if (any(rows < columns).item<bool>() && any(rows > columns).item<bool>()) {
    is_mirrored = is_mirrored & (listed.data() != 0);
    const Array clashes = is_mirrored & (rows > columns) & (sparse::elements(listed, columns, rows) != 0);
    if (any(clashes).item<bool>()) {
      const auto entry = argmax(clashes).item<std::int64_t>();
      refuse_both_triangles(source, rows[entry].item<std::int64_t>(), columns[entry].item<std::int64_t>());
    }
  }
  Array images = listed.data()[is_mirrored];
  if (symmetry != Symmetry::symmetric) images = symmetry == Symmetry::skew ? -images : conj(images);
  return sparse::from_coordinates(concat({listed.data(), images}), concat({rows, columns[is_mirrored]}),
                                  concat({columns, rows[is_mirrored]}), listed.shape());
}

}  // namespace

sparse::CsrArray read_market_sparse(Source& source, const MarketHeader& header, const Survey& entries) {
  const Use use(Device::cpu);
  const DType dtype = ops::entry_type(header.dtype);
  const bool is_general = header.symmetry == Symmetry::general;
  require_sparse_room(source, {header.rows, header.columns}, entries.records * (is_general ? 1 : 2), dtype);
  const sparse::CsrArray listed = read_listed(source, header, entries, dtype);
  return is_general ? listed : with_mirror_images(source, header.symmetry, listed);
}

void write_matrix_market(Destination& destination, const sparse::CsrArray& a) {
  constexpr std::int64_t entries_per_piece = 1 << 14;
  constexpr std::int64_t longest_field = 32;
  const std::int64_t parts = is_complex(a.dtype()) ? 2 : 1;
  destination.write(text("%%MatrixMarket matrix coordinate {} general\n{} {} {}\n",
                         parts == 2 ? "complex" : "real", a.shape()[0], a.shape()[1], a.nnz()));
  if (a.nnz() == 0) return;
  const ops::HostPattern pattern(a);
  const ops::HostElements row_memory(a.row_indices());
  const ops::Indices rows(row_memory);
  // Text records no type, so float32 is written as the float64 that it equals.
  const ops::HostElements values(ops::cast(a.data(), result_type(a.dtype(), DType::float64)));
  destination.write_pieces(divide_up(a.nnz(), entries_per_piece),
                           [&](std::int64_t piece, std::string& bytes) {
                             const std::int64_t begin = piece * entries_per_piece;
                             const std::int64_t end = std::min(a.nnz(), begin + entries_per_piece);
                             bytes.resize((end - begin) * (2 + parts) * longest_field);
                             char* out = bytes.data();
                             const auto put = [&](auto number) {
                               out = std::to_chars(out, out + longest_field - 1, number).ptr;
                               *out++ = ' ';
                             };
                             for (std::int64_t k = begin; k < end; ++k) {
                               put(rows[k] + 1);
                               put(pattern.columns[k] + 1);
                               for (std::int64_t part = 0; part < parts; ++part)
                                 put(values.data<double>()[k * parts + part]);
                               out[-1] = '\n';
                             }
                             bytes.resize(out - bytes.data());
                           });
}

}  // namespace ambidex::io
