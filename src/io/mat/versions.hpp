// The three layouts of a .mat file. Versions 6 and 7 have that of 5, and 7.3 is HDF5.
//
// They are read here rather than by matio, which refuses or misreads what other programs write in each of
// them, and neither notices every truncation nor compares checksums.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/access/source.hpp"

namespace ambidex::io {

struct MatVariable {
  std::string name;
  std::function<Contents()> read;  ///< Fails unless the variable is numeric. It refers to the source.
};

/// Version 4 has no signature, so this is whether the file starts with a plausible variable.
bool is_mat_version4(const Source& source);

std::vector<MatVariable> mat_version4_variables(const Source& source);
std::vector<MatVariable> mat_version5_variables(const Source& source);
std::vector<MatVariable> mat_hdf5_variables(const Source& source);

}  // namespace ambidex::io
