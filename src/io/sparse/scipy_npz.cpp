// The archives of scipy.sparse.save_npz: a format's name, a shape, and the arrays that the format has.
#include <algorithm>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "io/access/limits.hpp"
#include "io/access/messages.hpp"
#include "io/formats.hpp"
#include "io/npy.hpp"
#include "io/npz.hpp"
#include "ops/sparse/matrix/storage.hpp"

namespace ambidex::io {
namespace {

using ReadMember = FunctionRef<Array(const std::string&)>;

bool has_name(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::count(names, name) > 0;
}

/// The string follows the header's line, as bytes or as 32-bit characters.
std::string format_name(std::string_view file) {
  std::string name(file.substr(file.rfind('\n') + 1));
  std::erase(name, '\0');
  return name;
}

Array read_indices(ReadMember read, const std::string& name, int ndim = 1) {
  const Array indices = read(name);
  if (indices.ndim() != ndim || !is_integer(indices.dtype()))
    throw ValueError(
        text("{} is {} of shape {}", quote(name), to_string(indices.dtype()), to_string(indices.shape())));
  return astype(indices, DType::int64);
}

/// For each of `entries`, which of the `count` compressed rows or columns it lies in.
Array expand_starts(ReadMember read, std::int64_t count, std::int64_t entries) {
  const Array starts = read_indices(read, "indptr");
  if (starts.size() - 1 != count || starts[0].item<std::int64_t>() != 0 ||
      starts[-1].item<std::int64_t>() != entries ||
      any(starts[Slice{.start = 1}] < starts[Slice{.stop = -1}]).item<bool>())
    throw ValueError("'indptr' does not match the shape and the entries");
  return repeat(arange(count), diff(starts));
}

/// `data[d, j]` lies in column j of the diagonal `offsets[d]`.
sparse::CsrArray from_diagonals(ReadMember read, const Array& data, const Shape& shape) {
  const Array offsets = clip(read_indices(read, "offsets"), -shape[0], shape[1]);
  if (data.ndim() != 2 || data.shape()[0] != offsets.size())
    throw ValueError("'offsets' does not match 'data'");
  const Array columns = broadcast_to(arange(data.shape()[1]), data.shape());
  const Array rows = columns - expand_dims(offsets, 1);
  const Array is_entry = (rows >= 0) & (rows < shape[0]) & (columns < shape[1]) & (data != 0);
  return sparse::from_coordinates(data[is_entry], rows[is_entry], columns[is_entry], shape);
}

/// `data[k]` is a dense block, whose place is given as that of an entry in compressed rows.
sparse::CsrArray from_blocks(ReadMember read, const Array& data, const Shape& shape) {
  const Array block_columns = read_indices(read, "indices");
  if (data.ndim() != 3 || data.shape()[0] != block_columns.size() || data.shape()[1] == 0 ||
      data.shape()[2] == 0)
    throw ValueError("'indices' does not match the blocks");
  const std::int64_t height = data.shape()[1];
  const std::int64_t width = data.shape()[2];
  const Array block_rows = expand_starts(read, shape[0] / height, block_columns.size());
  const auto flat = [&](const Array& x) { return reshape(broadcast_to(x, data.shape()), {data.size()}); };
  return sparse::from_coordinates(
      flat(data), flat(block_rows(whole, newaxis, newaxis) * height + arange(height)(whole, newaxis)),
      flat(clip(block_columns, -1, shape[1] / width)(whole, newaxis, newaxis) * width + arange(width)),
      shape);
}

sparse::CsrArray from_format(const std::string& format, bool has_coords, ReadMember read, const Array& data,
                             const Shape& shape) {
  if (format == "csr") return sparse::from_csr(data, read("indices"), read("indptr"), shape);
  if (format == "csc")
    return sparse::from_coordinates(data, read("indices"), expand_starts(read, shape[1], data.size()), shape);
  if (format == "dia") return from_diagonals(read, data, shape);
  if (format == "bsr") return from_blocks(read, data, shape);
  if (format != "coo")
    throw ValueError(text("its format {} is not csr, csc, coo, dia or bsr", quote(format)));
  if (!has_coords) return sparse::from_coordinates(data, read("row"), read("col"), shape);
  const Array coordinates = read_indices(read, "coords", 2);
  return sparse::from_coordinates(data, coordinates[0], coordinates[1], shape);
}

}  // namespace

bool is_scipy_sparse(const std::vector<std::string>& names) {
  return has_name(names, "format") && has_name(names, "shape") && has_name(names, "data");
}

Contents read_scipy_sparse(const Source& source, std::string_view format_file,
                           const std::vector<std::string>& names, ReadMember read) {
  const Use use(Device::cpu);
  const auto refuse = [&](const Error& error) {
    source.fail(text("its sparse matrix is damaged: {}", error.what()));
  };
  std::optional<sparse::CsrArray> matrix;
  bool stays_sparse = false;
  try {
    const Array data = read("data");
    const Array extents = read_indices(read, "shape");
    if (extents.size() != 2)
      source.fail(text("it holds a sparse array of {} axes, and only matrices can be read", extents.size()));
    const Shape shape = extents.to_vector<std::int64_t>();
    ops::require_sparse_shape("shape", shape);
    stays_sparse = keeps_sparse(source, shape, ops::entry_type(data.dtype()));
    require_sparse_room(source, shape, data.size(), ops::entry_type(data.dtype()));
    matrix = from_format(format_name(format_file), has_name(names, "coords"), read, data, shape);
  } catch (const ValueError& error) {
    refuse(error);
  } catch (const IndexError& error) {
    refuse(error);
  } catch (const DTypeError& error) {
    refuse(error);
  }
  if (stays_sparse) return *matrix;
  const Array dense = to_dense(*matrix);
  eval(dense);
  return dense;
}

void write_npz(Destination& destination, const sparse::CsrArray& a) {
  const auto member = [](const std::string& name, const Array& array) {
    return NpzMember{name, npy_header(array), array};
  };
  write_archive(destination, {member("data", a.data()),
                              member("indices", a.indices()),
                              member("indptr", a.indptr()),
                              member("shape", asarray({a.shape()[0], a.shape()[1]})),
                              {"format", npy_header("|S3", {}) + "csr", Array()},
                              member("_is_array", asarray(true))});
}

}  // namespace ambidex::io
