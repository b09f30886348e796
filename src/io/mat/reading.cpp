// Reading MATLAB's .mat files, versions 4 to 7.3, through matio. They are column-major, so the result is a
// transposed view.
#include <fcntl.h>
#include <matio.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>

#include "ambidex/creation.hpp"
#include "ambidex/manipulation.hpp"
#include "base/dtypes.hpp"
#include "base/shapes.hpp"
#include "base/text.hpp"
#include "io/access/limits.hpp"
#include "io/access/messages.hpp"
#include "io/formats.hpp"
#include "io/mat/elements.hpp"

namespace ambidex::io {
namespace {

using Variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

/// A copy of the source under a name, since matio opens files by name alone.
class NamedCopy {
 public:
  explicit NamedCopy(const Source& source) : path_(temporary_directory() + "/ambidex-XXXXXX") {
    const Descriptor file(mkostemp(path_.data(), O_CLOEXEC));
    const auto refuse = [&] { source.fail("cannot keep a working copy in TMPDIR: " + system_reason()); };
    if (!file.is_open()) refuse();
    remover_.reset(path_.c_str());
    source.stream(0, source.size(), [&](std::string_view bytes) {
      if (!file.write(bytes)) refuse();
    });
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::unique_ptr<const char, int (*)(const char*)> remover_{nullptr, unlink};
};

/// An open file with its variables described but not read. One exists at a time, because neither matio's log
/// nor every build of HDF5 is safe across threads.
class MatFile {
 public:
  explicit MatFile(const Source& source) : source_(source), version_(mat_version(source)) {
    elements_ = mat_elements(source, version_);
    if (source.path().empty()) copy_.emplace(source);
    complaint().clear();
    Mat_LogInitFunc("ambidex", [](int level, char* message) {
      if (level <= (MATIO_LOG_LEVEL_CRITICAL) && complaint().empty()) complaint() = message;
    });
    file_.reset(Mat_Open((copy_ ? copy_->path() : source.path()).c_str(), MAT_ACC_RDONLY));
    if (file_ == nullptr) fail();
    for (std::size_t place = 0;; ++place) {
      Variable variable(Mat_VarReadNextInfo(file_.get()), Mat_VarFree);
      if (variable == nullptr && (place < elements_.size() || (place == 0 && !complaint().empty()))) fail();
      if (variable == nullptr) break;
      if (variable->name == nullptr || *variable->name == '\0') continue;  // MATLAB's own bookkeeping.
      names_.emplace_back(variable->name);
      variables_.push_back({std::move(variable), place});
    }
  }

  const std::vector<std::string>& names() const { return names_; }
  const matvar_t& variable(std::size_t i) const { return *variables_[i].description; }

  /// Makes the variable's `data` valid. `count` is the number of elements.
  void read(std::size_t i, std::int64_t count) {
    matvar_t& variable = *variables_[i].description;
    if (version_ == MatVersion::v5) {
      if (variables_[i].place >= elements_.size()) fail();
      verify_mat_element(source_, elements_[variables_[i].place],
                         {count, variable.isComplex != 0, variable.class_type == MAT_C_SPARSE});
    }
    complaint().clear();
    if (Mat_VarReadDataAll(file_.get(), &variable) != 0 || variable.data == nullptr || !complaint().empty())
      fail();
  }

 private:
  struct Entry {
    Variable description;
    std::size_t place;
  };

  static std::mutex& mutex() {
    static std::mutex instance;
    return instance;
  }

  static std::string& complaint() {
    thread_local std::string message;
    return message;
  }

  [[noreturn]] void fail() const {
    source_.fail("it is damaged or cut short" + (complaint().empty() ? "" : ": " + quote(complaint())));
  }

  std::scoped_lock<std::mutex> lock_{mutex()};
  const Source& source_;
  MatVersion version_;
  std::vector<MatElement> elements_;
  std::optional<NamedCopy> copy_;
  std::unique_ptr<mat_t, decltype(&Mat_Close)> file_{nullptr, Mat_Close};
  std::vector<Entry> variables_;
  std::vector<std::string> names_;
};

DType result_dtype(const Source& source, const matvar_t& variable) {
  for (const MatType& type : mat_types) {
    if (type.class_type != (variable.class_type == MAT_C_SPARSE ? MAT_C_DOUBLE : variable.class_type))
      continue;
    if (variable.isComplex != 0) return type.dtype == DType::float32 ? DType::complex64 : DType::complex128;
    return variable.isLogical != 0 ? DType::boolean : type.dtype;
  }
  std::string_view kind = "an object";
  if (variable.class_type == MAT_C_CHAR) kind = "text";
  if (variable.class_type == MAT_C_CELL) kind = "a cell array";
  if (variable.class_type == MAT_C_STRUCT) kind = "a struct";
  source.fail(text("it is {}, not a numeric array", kind));
}

/// The values as matio holds them: in the type that it says, with any imaginary parts apart.
class Values {
 public:
  Values(const Source& source, const matvar_t& variable, const void* data, DType dtype)
      : real_(data), dtype_(dtype) {
    const auto* found = std::find_if(std::begin(mat_types), std::end(mat_types), [&](const MatType& type) {
      return type.data_type == variable.data_type;
    });
    if (variable.isComplex != 0 && data != nullptr) {
      real_ = static_cast<const mat_complex_split_t*>(data)->Re;
      imaginary_ = static_cast<const mat_complex_split_t*>(data)->Im;
    }
    if (found == std::end(mat_types) || real_ == nullptr || (is_complex(dtype) && imaginary_ == nullptr))
      source.fail("it is damaged: it has no values");
    stored_ = found->dtype;
  }

  std::size_t stored_size() const { return itemsize(stored_); }

  /// Writes `count` values, from number `first` on, to consecutive elements.
  void copy(std::size_t first, std::size_t count, void* out) const {
    if (stored_ == dtype_) {
      std::memcpy(out, static_cast<const char*>(real_) + first * stored_size(), count * stored_size());
      return;
    }
    for (std::size_t i = 0; i < count; ++i) {
      const double real = value(real_, first + i);
      const double imaginary = imaginary_ != nullptr ? value(imaginary_, first + i) : 0;
      switch (dtype_) {
        case DType::boolean: static_cast<bool*>(out)[i] = real != 0; break;
        case DType::complex64:
          static_cast<std::complex<float>*>(out)[i] = std::complex<double>(real, imaginary);
          break;
        case DType::complex128: static_cast<std::complex<double>*>(out)[i] = {real, imaginary}; break;
        default: static_cast<double*>(out)[i] = real;
      }
    }
  }

  /// Whether `copy` can give the type.
  bool is_convertible() const {
    return stored_ == dtype_ || dtype_ == DType::boolean || dtype_ == DType::float64 || is_complex(dtype_);
  }

 private:
  double value(const void* data, std::size_t i) const {
    return visit_dtype(stored_, [&]<class T>(T) {
      if constexpr (std::is_arithmetic_v<T>) return static_cast<double>(static_cast<const T*>(data)[i]);
      return 0.0;
    });
  }

  const void* real_;
  const void* imaginary_ = nullptr;
  DType dtype_;
  DType stored_;
};

void place_dense(const Source& source, const matvar_t& variable, DType dtype, std::size_t count, void* data) {
  const Values values(source, variable, variable.data, dtype);
  if (!values.is_convertible() || variable.nbytes < count * values.stored_size())
    source.fail("it is damaged: its values do not match its type and shape");
  values.copy(0, count, data);
}

/// Column j holds entries jc[j] to jc[j + 1], whose rows are in ir.
void place_sparse(const Source& source, const matvar_t& variable, DType dtype, std::size_t count,
                  void* data) {
  const auto& sparse = *static_cast<const mat_sparse_t*>(variable.data);
  const std::size_t rows = variable.dims[0];
  const std::size_t columns = variable.dims[1];
  const auto refuse = [&] { source.fail("it is damaged: its sparse indices do not match its shape"); };
  if (variable.rank != 2 || sparse.jc == nullptr || sparse.njc != columns + 1) refuse();
  const std::size_t entries = sparse.jc[columns];
  if (sparse.jc[0] != 0 || !std::is_sorted(sparse.jc, sparse.jc + sparse.njc)) refuse();
  std::memset(data, 0, count * itemsize(dtype));
  if (entries == 0) return;
  if (sparse.ir == nullptr || entries > sparse.nir || entries > sparse.ndata) refuse();
  const Values values(source, variable, sparse.data, dtype);
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t k = sparse.jc[column]; k < sparse.jc[column + 1]; ++k) {
      if (sparse.ir[k] >= rows) refuse();
      values.copy(k, 1, static_cast<char*>(data) + (column * rows + sparse.ir[k]) * itemsize(dtype));
    }
  }
}

Shape shape_of(const Source& source, const matvar_t& variable) {
  if (variable.rank < 2 || variable.rank > max_ndim || variable.dims == nullptr)
    source.fail(text("it has {} dimensions, and 2 to {} are possible", variable.rank, max_ndim));
  Shape shape;
  for (const std::size_t extent : std::span(variable.dims, variable.rank))
    shape.push_back(static_cast<std::int64_t>(std::min<std::size_t>(extent, INT64_MAX)));
  return shape;
}

}  // namespace

bool is_mat(const Source& source) { return mat_version(source) != MatVersion::none; }

std::vector<std::string> list_mat(const Source& source) { return MatFile(source).names(); }

Array read_mat(Source& source, const Member& member) {
  MatFile file(source);
  const std::size_t chosen = choose_member(source, file.names(), member);
  const matvar_t& variable = file.variable(chosen);
  // Version 4 keeps the shape of a sparse matrix among its values, which the file's own size bounds.
  const bool is_sparse = variable.class_type == MAT_C_SPARSE;
  const bool shape_comes_last = is_sparse && mat_version(source) == MatVersion::v4;
  if (shape_comes_last) file.read(chosen, 0);
  const DType dtype = result_dtype(source, variable);
  Shape shape = shape_of(source, variable);
  require_room(source, shape, dtype);
  const std::int64_t count = element_count(shape);
  if (count > 0 && !shape_comes_last) file.read(chosen, count);
  require_room(source, shape, dtype);  // Again, now that matio holds a copy.
  std::reverse(shape.begin(), shape.end());
  return transpose(generate(shape, dtype, [&](void* data) {
    if (count > 0) (is_sparse ? place_sparse : place_dense)(source, variable, dtype, count, data);
  }));
}

}  // namespace ambidex::io
