// The little of HDF5 that .mat files need, as the module in src/hdf5 offers it. It is a module because
// distributions link HDF5 to some thirty libraries for networks, which would slow every program's start.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ambidex/dtype.hpp"
#include "ambidex/shape.hpp"

namespace ambidex::io {

struct Hdf5Dataset {
  Shape shape;
  std::optional<DType> dtype;  ///< The nearest of ours, if the elements are numbers.
};

struct Hdf5Failure {
  std::string problem;
  std::optional<std::string> cause = std::nullopt;  ///< HDF5's own words, which may hold bytes of the file.
};

/// An open file. Objects are named by their path from the root, and only hard links are followed. Every
/// method throws Hdf5Failure if the file is damaged. Only one thread may be in the module at a time.
class Hdf5Reader {
 public:
  virtual ~Hdf5Reader() = default;

  /// The objects in a group, in the order of their names.
  virtual std::vector<std::string> members(const std::string& group) const = 0;

  /// Nothing if the object is a group.
  virtual std::optional<Hdf5Dataset> dataset(const std::string& object) const = 0;

  /// "" or nothing if the object lacks the attribute.
  virtual std::string text_attribute(const std::string& object, const char* name) const = 0;
  virtual std::optional<std::int64_t> integer_attribute(const std::string& object,
                                                        const char* name) const = 0;

  /// Writes a dataset's elements to `data` in row-major order, converted to a `dtype` that is not boolean.
  virtual void read(const std::string& object, DType dtype, void* data) const = 0;
};

/// Raise it with any change to this file.
inline constexpr int hdf5_reader_version = 1;

/// The module's one function. The caller owns the result, which is null if the versions differ.
using OpenHdf5 = Hdf5Reader* (*)(int version, const char* path);
inline constexpr const char* open_hdf5_symbol = "ambidex_open_hdf5";

}  // namespace ambidex::io
