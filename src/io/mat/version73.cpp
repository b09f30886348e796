// Version 7.3 of the .mat format. A variable is an HDF5 dataset with its extents reversed, or for a sparse
// matrix a group of three. Attributes give its class.
#include <algorithm>

#include "ambidex/creation.hpp"
#include "ambidex/manipulation.hpp"
#include "base/dtypes.hpp"
#include "base/text.hpp"
#include "io/access/limits.hpp"
#include "io/mat/assembly.hpp"
#include "io/mat/format.hpp"
#include "io/mat/hdf5_file.hpp"
#include "io/mat/versions.hpp"

namespace ambidex::io {
namespace {

class Hdf5Variable {
 public:
  Hdf5Variable(const Source& source, const Hdf5File& file, std::string name)
      : source_(source),
        file_(file),
        name_(std::move(name)),
        class_(file.text_attribute(name_, "MATLAB_class")) {}

  Contents read() const {
    const std::optional<Hdf5File::Dataset> dataset = file_.dataset(name_);
    if (!dataset) return read_sparse();
    const DType dtype = result_type(dataset->dtype);
    if (file_.integer_attribute(name_, "MATLAB_empty").value_or(0) != 0) return read_empty(*dataset, dtype);
    // Without a class it was not written for MATLAB, and has HDF5's own order.
    if (class_.empty()) return values(name_, dataset->shape, dtype);
    Shape shape = dataset->shape;
    while (shape.size() < 2) shape.insert(0, 1);
    std::reverse(shape.begin(), shape.end());
    return from_column_major(values(name_, shape, dtype), shape);
  }

 private:
  /// The result's type for elements that are stored as `stored`.
  DType result_type(std::optional<DType> stored) const {
    if (class_.empty()) {
      // hdf5storage may store text as integers.
      const std::string python_type = file_.text_attribute(name_, "Python.numpy.UnderlyingType");
      if (python_type.starts_with("str") || python_type.starts_with("bytes"))
        refuse_mat_class(source_, "char");
    }
    const MatType* type = find_mat_type<std::string_view>(&MatType::class_name, class_);
    const bool is_logical = class_ == "logical";
    if (!stored || (type == nullptr && !is_logical && !class_.empty())) refuse_mat_class(source_, class_);
    if (class_.empty()) return *stored;
    return mat_result_type(is_logical ? DType::uint8 : type->dtype, is_complex(*stored), is_logical);
  }

  /// The elements of a dataset in their stored order, under a shape of the same size.
  Array values(const std::string& object, const Shape& shape, DType dtype) const {
    require_room(source_, shape, dtype);
    const DType read_as = dtype == DType::boolean ? DType::uint8 : dtype;
    const Array stored = generate(shape, read_as, [&](void* data) { file_.read(object, read_as, data); });
    return combine_parts(stored, std::nullopt, dtype);
  }

  /// The dataset of an empty array holds its extents.
  Array read_empty(const Hdf5File::Dataset& dataset, DType dtype) const {
    const auto refuse = [&] { source_.fail("it is damaged: it is marked as empty, but has no such shape"); };
    if (bytes_of(dataset.shape, DType::uint8) > max_ndim) refuse();
    const Shape shape = values(name_, dataset.shape, DType::int64).to_vector<std::int64_t>();
    if (shape.empty() || *std::min_element(shape.begin(), shape.end()) != 0) refuse();
    require_room(source_, shape, dtype);
    return zeros(shape, dtype);
  }

  Contents read_sparse() const {
    const std::optional<std::int64_t> rows = file_.integer_attribute(name_, "MATLAB_sparse");
    if (!rows) refuse_mat_class(source_, class_.empty() ? "struct" : class_);
    const std::vector<std::string> members = file_.members(name_);
    // A matrix with no entries may have only the starts of its columns.
    const auto member = [&](const std::string& name, bool is_index) {
      const bool exists = std::find(members.begin(), members.end(), name) != members.end();
      const auto dataset = exists ? file_.dataset(name_ + "/" + name) : std::nullopt;
      const DType dtype = is_index ? DType::int64 : result_type(dataset ? dataset->dtype : DType::float64);
      return dataset ? reshape(values(name_ + "/" + name, dataset->shape, dtype), {-1}) : zeros({0}, dtype);
    };
    const Array starts = member("jc", true);
    if (*rows < 0 || starts.size() == 0) source_.fail("it is damaged: its sparse shape is impossible");
    return from_compressed_columns(source_, {*rows, starts.size() - 1}, member("ir", true), starts,
                                   member("data", false));
  }

  const Source& source_;
  const Hdf5File& file_;
  std::string name_;
  std::string class_;
};

}  // namespace

std::vector<MatVariable> mat_hdf5_variables(const Source& source) {
  const auto file = std::make_shared<const Hdf5File>(source);
  std::vector<MatVariable> variables;
  for (const std::string& name : file->members("/")) {
    if (name == "#refs#" || name == "#subsystem#") continue;  // They hold the contents of cells and objects.
    variables.push_back({name, [&source, file, name] { return Hdf5Variable(source, *file, name).read(); }});
  }
  return variables;
}

}  // namespace ambidex::io
