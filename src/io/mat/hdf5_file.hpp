// The little of HDF5 that .mat files need. Only hdf5_file.cpp calls the HDF5 library.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/access/source.hpp"

namespace ambidex::io {

/// Objects are named by their path from the root, and only hard links are followed. Every method fails
/// through the source if the file is damaged.
class Hdf5File {
 public:
  struct Dataset {
    Shape shape;
    std::optional<DType> dtype;  ///< The nearest of ours, if the elements are numbers.
  };

  explicit Hdf5File(const Source& source);
  ~Hdf5File();
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;

  /// The objects in a group, in the order of their names.
  std::vector<std::string> members(const std::string& group) const;

  /// Nothing if the object is a group.
  std::optional<Dataset> dataset(const std::string& object) const;

  /// "" or nothing if the object lacks the attribute.
  std::string text_attribute(const std::string& object, const char* name) const;
  std::optional<std::int64_t> integer_attribute(const std::string& object, const char* name) const;

  /// Writes a dataset's elements to `data` in row-major order, converted to a `dtype` that is not boolean.
  void read(const std::string& object, DType dtype, void* data) const;

 private:
  const Source& source_;
  std::int64_t file_ = -1;
};

}  // namespace ambidex::io
