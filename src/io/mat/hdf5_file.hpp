// An HDF5 file, read through the module that holds the HDF5 library.
#pragma once

#include "io/access/source.hpp"
#include "io/mat/hdf5_reader.hpp"

namespace ambidex::io {

/// The methods are those of `Hdf5Reader`. Any thread may call them, and they fail through the source.
class Hdf5File {
 public:
  using Dataset = Hdf5Dataset;

  explicit Hdf5File(const Source& source);
  ~Hdf5File();
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;

  std::vector<std::string> members(const std::string& group) const;
  std::optional<Dataset> dataset(const std::string& object) const;
  std::string text_attribute(const std::string& object, const char* name) const;
  std::optional<std::int64_t> integer_attribute(const std::string& object, const char* name) const;
  void read(const std::string& object, DType dtype, void* data) const;

 private:
  const Source& source_;
  std::unique_ptr<Hdf5Reader> reader_;
};

}  // namespace ambidex::io
