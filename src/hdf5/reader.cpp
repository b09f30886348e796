// The module that reads HDF5, which the core library loads for the first .mat file of version 7.3.
#include <hdf5.h>

#include <algorithm>

#include "base/dtypes.hpp"
#include "base/text.hpp"
#include "io/mat/hdf5_reader.hpp"

namespace ambidex::io {
namespace {

/// Closes an identifier of any kind.
class Hdf5Handle {
 public:
  explicit Hdf5Handle(hid_t id) : id_(id) {}
  ~Hdf5Handle() { H5Idec_ref(id_); }
  Hdf5Handle(const Hdf5Handle&) = delete;
  Hdf5Handle& operator=(const Hdf5Handle&) = delete;

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// A stretch of calls to HDF5, during which it does not print its errors.
class Hdf5Calls {
 public:
  Hdf5Calls() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_argument_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  ~Hdf5Calls() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_argument_); }
  Hdf5Calls(const Hdf5Calls&) = delete;
  Hdf5Calls& operator=(const Hdf5Calls&) = delete;

  /// HDF5 reports failure by a negative result.
  template <class Result>
  Result check(Result result) const {
    if (result >= 0) return result;
    std::string reason;
    const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* kept) -> herr_t {
      if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(kept) = error->desc;
      return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &reason);
    throw Hdf5Failure{"it is damaged or cut short", reason};
  }

  Hdf5Handle own(hid_t id) const { return Hdf5Handle(check(id)); }

 private:
  H5E_auto2_t printer_ = nullptr;
  void* printer_argument_ = nullptr;
};

hid_t native_type(DType dtype) {
  switch (dtype) {
    case DType::int8: return H5T_NATIVE_INT8;
    case DType::int16: return H5T_NATIVE_INT16;
    case DType::int32: return H5T_NATIVE_INT32;
    case DType::int64: return H5T_NATIVE_INT64;
    case DType::uint8: return H5T_NATIVE_UINT8;
    case DType::uint16: return H5T_NATIVE_UINT16;
    case DType::uint32: return H5T_NATIVE_UINT32;
    case DType::uint64: return H5T_NATIVE_UINT64;
    case DType::float32: return H5T_NATIVE_FLOAT;
    default: return H5T_NATIVE_DOUBLE;
  }
}

using PartNames = std::pair<const char*, const char*>;

/// The members that hold the real and imaginary parts, if `type` is a complex number. Writers name them
/// variously.
std::optional<PartNames> complex_members(hid_t type) {
  if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_nmembers(type) != 2) return std::nullopt;
  for (const PartNames& names : {PartNames{"real", "imag"}, {"r", "i"}, {"re", "im"}, {"Re", "Im"}}) {
    if (H5Tget_member_index(type, names.first) >= 0 && H5Tget_member_index(type, names.second) >= 0)
      return names;
  }
  return std::nullopt;
}

std::optional<DType> nearest_dtype(const Hdf5Calls& calls, hid_t type) {
  const std::size_t size = H5Tget_size(type);
  if (complex_members(type)) {
    const bool is_single = H5Tget_member_class(type, 0) == H5T_FLOAT && size <= 8;
    return is_single ? DType::complex64 : DType::complex128;
  }
  switch (calls.check(H5Tget_class(type))) {
    case H5T_FLOAT: return size <= 4 ? DType::float32 : DType::float64;
    case H5T_ENUM:  // h5py stores booleans so.
      return H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, "TRUE") >= 0
                 ? std::optional(DType::boolean)
                 : std::nullopt;
    case H5T_INTEGER: {
      const bool is_signed = H5Tget_sign(type) != H5T_SGN_NONE;
      if (size == 1) return is_signed ? DType::int8 : DType::uint8;
      if (size == 2) return is_signed ? DType::int16 : DType::uint16;
      if (size <= 4) return is_signed ? DType::int32 : DType::uint32;
      return is_signed ? DType::int64 : DType::uint64;
    }
    default: return std::nullopt;
  }
}

/// The attribute's identifier if it exists and holds one value, or else a negative number.
hid_t open_single_attribute(const Hdf5Calls& calls, hid_t file, const std::string& object, const char* name) {
  if (calls.check(H5Aexists_by_name(file, object.c_str(), name, H5P_DEFAULT)) == 0) return -1;
  const Hdf5Handle attribute =
      calls.own(H5Aopen_by_name(file, object.c_str(), name, H5P_DEFAULT, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(calls.own(H5Aget_space(attribute))) != 1) return -1;
  H5Iinc_ref(attribute);
  return attribute;
}

class LibraryReader final : public Hdf5Reader {
 public:
  explicit LibraryReader(const char* path) {
    const Hdf5Calls calls;
    file_ = calls.check(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
  }
  ~LibraryReader() override;

  std::vector<std::string> members(const std::string& group) const override;
  std::optional<Hdf5Dataset> dataset(const std::string& object) const override;
  std::string text_attribute(const std::string& object, const char* name) const override;
  std::optional<std::int64_t> integer_attribute(const std::string& object, const char* name) const override;
  void read(const std::string& object, DType dtype, void* data) const override;

 private:
  hid_t file_;
};

LibraryReader::~LibraryReader() {
  const Hdf5Calls calls;
  H5Fclose(file_);
}

std::vector<std::string> LibraryReader::members(const std::string& group) const {
  const Hdf5Calls calls;
  std::vector<std::string> names;
  const auto keep = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* kept) -> herr_t {
    if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(kept)->emplace_back(name);
    return 0;
  };
  calls.check(H5Literate_by_name(file_, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, keep, &names,
                                 H5P_DEFAULT));
  return names;
}

std::optional<Hdf5Dataset> LibraryReader::dataset(const std::string& object) const {
  const Hdf5Calls calls;
  const Hdf5Handle dataset = calls.own(H5Oopen(file_, object.c_str(), H5P_DEFAULT));
  if (H5Iget_type(dataset) != H5I_DATASET) return std::nullopt;
  const Hdf5Handle storage = calls.own(H5Dget_create_plist(dataset));
  if (H5Pget_external_count(storage) > 0 || H5Pget_layout(storage) == H5D_VIRTUAL)
    throw Hdf5Failure{"its values lie in other files"};
  const Hdf5Handle space = calls.own(H5Dget_space(dataset));
  std::vector<hsize_t> extents(calls.check(H5Sget_simple_extent_ndims(space)));
  calls.check(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) extents = {0};
  const Hdf5Handle type = calls.own(H5Dget_type(dataset));
  // HDF5 would read beyond the end of the values. Chunks may be compressed, and absent values are zeros.
  const auto held = static_cast<double>(H5Dget_storage_size(dataset));
  auto declared = static_cast<double>(H5Tget_size(type));
  for (const hsize_t extent : extents) declared *= static_cast<double>(extent);
  Hdf5Dataset result = {{}, nearest_dtype(calls, type)};
  const H5D_layout_t layout = H5Pget_layout(storage);
  if (result.dtype && held < declared && (layout == H5D_COMPACT || (layout == H5D_CONTIGUOUS && held > 0)))
    throw Hdf5Failure{text("it declares {}, but holds {}", describe_bytes(declared), describe_bytes(held))};
  for (const hsize_t extent : extents)
    result.shape.push_back(static_cast<std::int64_t>(std::min<hsize_t>(extent, INT64_MAX)));
  return result;
}

std::string LibraryReader::text_attribute(const std::string& object, const char* name) const {
  const Hdf5Calls calls;
  const Hdf5Handle attribute(open_single_attribute(calls, file_, object, name));
  if (attribute < 0) return "";
  const Hdf5Handle type = calls.own(H5Aget_type(attribute));
  if (H5Tget_class(type) != H5T_STRING) return "";
  if (calls.check(H5Tis_variable_str(type)) > 0) {
    char* letters = nullptr;
    calls.check(H5Aread(attribute, type, static_cast<void*>(&letters)));
    const std::unique_ptr<char, herr_t (*)(void*)> owner(letters, H5free_memory);
    return letters != nullptr ? letters : "";
  }
  // It is read in its own type. Converting it would lose the last letter of one that has no terminator.
  constexpr std::size_t longest = 1 << 16;
  if (H5Tget_size(type) > longest) return "";
  std::string letters(H5Tget_size(type), '\0');
  calls.check(H5Aread(attribute, type, letters.data()));
  letters = letters.substr(0, letters.find('\0'));
  return letters.substr(0, letters.find_last_not_of(' ') + 1);
}

std::optional<std::int64_t> LibraryReader::integer_attribute(const std::string& object,
                                                             const char* name) const {
  const Hdf5Calls calls;
  const Hdf5Handle attribute(open_single_attribute(calls, file_, object, name));
  if (attribute < 0) return std::nullopt;
  std::int64_t value = 0;
  calls.check(H5Aread(attribute, H5T_NATIVE_INT64, &value));
  return value;
}

void LibraryReader::read(const std::string& object, DType dtype, void* data) const {
  const Hdf5Calls calls;
  const Hdf5Handle dataset = calls.own(H5Dopen2(file_, object.c_str(), H5P_DEFAULT));
  const auto read_as = [&](hid_t type) {
    calls.check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
  };
  if (!is_complex(dtype)) return read_as(native_type(dtype));
  const std::optional<PartNames> parts = complex_members(calls.own(H5Dget_type(dataset)));
  if (!parts) throw Hdf5Failure{"it is damaged: its values are not complex"};
  const Hdf5Handle pair = calls.own(H5Tcreate(H5T_COMPOUND, itemsize(dtype)));
  calls.check(H5Tinsert(pair, parts->first, 0, native_type(real_type(dtype))));
  calls.check(H5Tinsert(pair, parts->second, itemsize(dtype) / 2, native_type(real_type(dtype))));
  read_as(pair);
}

}  // namespace

extern "C" Hdf5Reader* ambidex_open_hdf5(int version, const char* path) {
  return version == hdf5_reader_version ? new LibraryReader(path) : nullptr;
}

}  // namespace ambidex::io
